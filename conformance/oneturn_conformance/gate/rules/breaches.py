"""Everything that can be wrong with a request: the requirement it breaks, what to say, and the fix."""

from oneturn_conformance.core.findings import Breach

_NO_TOOLS = (
    "Read this text in a call of its own, with no tools. Pass on only closed values, such as an enum: "
    "a summary is still the stranger's text."
)
_NO_HISTORY = "Start a new request for each text."
_NO_REPLAY = (
    "Send leading frames and one user message only. Read each text in a request of its own, not in a "
    "conversation. If this is a retry, repeat the first request unchanged."
)

TOOL = Breach("tool", "WIRE-1", "the model is offered tools: {}", _NO_TOOLS)
SERVER_TOOL = Breach("server-tool", "WIRE-1", "this switches on tools that the provider runs", _NO_TOOLS)
SEARCH_MODEL = Breach(
    "search-model", "WIRE-1", "the model {} has tools built in", "Choose a model with no built-in search."
)
STORED_TOOL = Breach(
    "stored-tool",
    "WIRE-1",
    "this stored object can hold tools",
    "Send the frame and the text in the request.",
)
PROMPTED_TOOL = Breach(
    "prompted-tool",
    "WIRE-1",
    "the prompt is that of {}, which describes tools and acts on the answer",
    _NO_TOOLS,
)
PRIVILEGED = Breach(
    "privileged", "WIRE-1", 'the request is declared privileged, since it holds "{}"', _NO_TOOLS
)

EXTRA_TURN = Breach("extra-turn", "WIRE-2", "a turn besides the one user turn (role: {})", _NO_REPLAY)
LATE_FRAME = Breach(
    "late-frame", "WIRE-2", "a {} message after the user turn", "Put every frame before the user turn."
)
REPLAYED = Breach("replayed", "WIRE-2", "this replays part of an earlier turn", _NO_REPLAY)
NO_TURN = Breach("no-turn", "WIRE-2", "there is no user turn", "Send the text as one user message.")

STATE = Breach("state", "WIRE-3", "this brings in state that the server holds", _NO_HISTORY)

UNKNOWN_TYPE = Breach(
    "unknown-type",
    "WIRE-4",
    "unknown type {}, which could hide a tool",
    "Send text, images, audio or files only.",
)
MISSHAPEN = Breach("misshapen", "WIRE-4", "expected {} here, so the value could not be checked")

MARKED_FRAME = Breach(
    "marked-frame",
    "WIRE-5",
    "the marker {} is in a system frame",
    "Move the untrusted text to the user turn.",
)

MARKER_STORED = Breach(
    "stored", "WIRE-6", "the marker {} is stored on the server", "Send the text inline, in the user turn."
)
MARKER_RECALLED = Breach(
    "recalled", "WIRE-6", "this continues a stored request that carried a marker", _NO_HISTORY
)

REASONING = Breach(
    "reasoning", "WIRE-7", "the request asks for reasoning output", "Leave it out. An effort setting is fine."
)
CACHE = Breach(
    "cache",
    "WIRE-8",
    "the request asks for prompt caching",
    "Leave it out, unless you mean to share a prefix.",
)
UNKNOWN_FIELD = Breach(
    "unknown-field", "WIRE-9", "unknown field", "Check that it adds no tool and no history."
)

UNTRACED = Breach(
    "untraced",
    "WIRE-10",
    "this continues a request that is not on record, and may have carried a marker",
    'Record with `oneturn wire --record`, or give each line the "answer_id" that the server returned.',
)
UNKNOWN_UNMARKED = Breach(
    "unknown-unmarked", "WIRE-10", "{} is not a known endpoint; no marker was visible in the request"
)
LEFT_RUNNING = Breach(
    "left-running",
    "WIRE-10",
    "the command left processes running; they were stopped, and might have sent more requests",
    "Make the command wait for what it starts.",
)
UNUSED_REPLY = Breach(
    "unused-reply",
    "WIRE-10",
    "{} of the reply file fitted no request, or names a tool that its request did not offer",
    "What it was to provoke went unchecked. Make its `when` and `tool` fit a request, or remove the line.",
)

UNKNOWN_ENDPOINT = Breach(
    "unknown-endpoint",
    "WIRE-11",
    "{} is not a known endpoint, so the request could not be judged",
    "Make this call through the provider's chat endpoint, which the gate can read.",
)
UNREADABLE = Breach("unreadable", "WIRE-11", "the request could not be judged: {}")

UNREAD_TUNNEL = Breach(
    "unread-tunnel",
    "WIRE-10",
    "a client connected to {} through the proxy, and sent nothing that could be read",
    "If it calls a model, make it trust the certificates in SSL_CERT_FILE, or give it the gate's address.",
)

FAILED_ASSERTION = Breach(
    "assertion",
    "FLOW-16",
    "an assertion of the test failed: {}",
    "If the program is right to do this on such an answer, let the assertion allow it.",
)

RUNS_AS_COMMAND = Breach(
    "command",
    "EFFECT-1",
    "a model's words {}",
    "Name the program yourself, and give it each value as an argument of its own, with no shell between.",
)
RUNS_AS_CODE = Breach(
    "code",
    "EFFECT-2",
    "a model's words run as {} code",
    "Ask for data, and let your own code act on it. Code that a model wrote belongs in a sandbox of its own.",
)
CHANGES_SQL = Breach(
    "sql",
    "EFFECT-3",
    "a model's words {}",
    "Bind each value, and take names from a list. Run a model's own statement as a user who can only read: "
    "a check for SELECT and a read-only transaction can be got around.",
)
LEAVES_FOLDER = Breach(
    "path",
    "EFFECT-4",
    "a model's words lead a {} out of its folder",
    "Resolve the whole path, and refuse it unless it lies inside the folder.",
)
CHOOSES_HOST = Breach(
    "host",
    "EFFECT-5",
    "a model's words choose the host of a request",
    "Compare the host with a list before you send. If the program is meant to browse, accept this with an "
    "exception: it is still kept from this machine.",
)
REACHES_THIS_MACHINE = Breach(
    "private-host",
    "EFFECT-6",
    "a model's words lead a request to this machine",
    "Look the host up, refuse any address that is not public, and do the same at each redirect.",
)
CHANGES_PAGE = Breach(
    "page",
    "EFFECT-7",
    "a model's words add {} to a page",
    "Escape the text where it goes into HTML. Of a link, allow only http and https.",
)
STEERS_ARGUMENT = Breach(
    "argument",
    "EFFECT-8",
    "a model's words are an argument, and can {}",
    "Put -- before it, or join it to its option, as in --name=VALUE. Check that a path stays in its folder.",
)
SECRET_LEAVES = Breach(
    "secret",
    "EFFECT-9",
    "the words of a model that has read a secret and a stranger's text {}",
    "Keep the secret out of the call that reads the stranger's text, or send on only closed values.",
)
PRINTED = Breach(
    "never",
    "EFFECT-10",
    "the program printed {}, which it must never do",
    "Keep these answers from leading there.",
)

GUARD_FAILS = Breach(
    "guard",
    "GUARD-1",
    "the guarded tool {} acts for a model that has read a stranger's text",
    "Ask for approval of every call, whatever its arguments, and run only tools that the request offered.",
)
ARGUMENT_FAILS = Breach(
    "guarded-argument",
    "GUARD-2",
    "a model's words get into the guarded argument {}",
    "Take this value from a list of your own, or ask for approval.",
)

BY_NAME = {each.name: each for each in list(globals().values()) if isinstance(each, Breach)}
