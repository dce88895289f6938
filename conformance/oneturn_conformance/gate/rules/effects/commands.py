"""Finds what a marker is in a command line, through wrappers, shells and interpreters at any depth."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Literal, NamedTuple

from oneturn_conformance.gate.markers.derived import BLANK

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_DEEPEST = 8
# These run the command that follows their own options.
_WRAPPERS = re.compile(
    r"env|sudo|doas|nohup|timeout|xargs|nice|time|exec|command|setsid|stdbuf|busybox|npx|uvx"
)
_OWN_WORD = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?|\{\}", re.S)
_SHELLS = re.compile(r"(ba|da|z|k|a|c|tc|fi)?sh|su")
_JOINING = {"eval": 0, "watch": 0, "ssh": 1}  # these make a script of their arguments, after so many
_SSH_VALUES = re.compile(r"-[bcDEeFIiJLlmOopQRSWw]")
# By the language: its programs, and the options that take its script.
_INTERPRETERS = {
    "python": (r"python[\d.]*|pypy[\d.]*", r"-\w*c"),
    "javascript": (r"node|nodejs|tsx|bun", r"-e|-p|-pe|--eval|--print"),
    "perl": (r"perl", r"-\w*[eE]"),
    "ruby": (r"ruby", r"-\w*e"),
    "php": (r"php", r"-r"),
    "lua": (r"lua[\d.]*", r"-e"),
    "awk": (r"[gmn]?awk", r""),
}


class Use(NamedTuple):
    # program       it names the program, or a probe has added a command or a redirection
    # script        it stands in a shell's script. `text` is the quote around it
    # code          it stands in an interpreter's script, which is `text`
    # argument      it stands in the argument `text`
    # operand       the same, after `--`
    role: Literal["program", "script", "code", "argument", "operand"]
    text: str = ""
    language: str = ""


def list_uses(words: Sequence[str], fed: str, files: Mapping[str, str], depth: int = 0) -> Iterator[Use]:
    """`fed` is the command's input, and `files` has the text of those that it names."""
    while words and _WRAPPERS.fullmatch(PurePosixPath(words[0]).name):
        words = words[
            next((n for n, each in enumerate(words) if n and not _OWN_WORD.fullmatch(each)), len(words)) :
        ]
    if not words or depth > _DEEPEST:
        return
    name, arguments = PurePosixPath(words[0]).name, list(words[1:])
    language = next((key for key, row in _INTERPRETERS.items() if re.fullmatch(row[0], name)), "")
    if words[0] in files:  # the program has written the file that it runs
        first = files[words[0]].partition("\n")[0]
        runner = first[2:].split() if first.startswith("#!") else ["sh"]
        yield from list_uses([*runner, "./script"], fed, {"./script": files[words[0]]}, depth + 1)
    elif BLANK in name:
        yield Use("program", "choose the program")
    elif name in _JOINING:
        plain = [
            b for a, b in zip(words, arguments, strict=False) if not _SSH_VALUES.fullmatch(a) or name != "ssh"
        ]
        start = [n for n, each in enumerate(plain) if not each.startswith("-")][_JOINING[name] :][:1]
        cut = start[0] if start else len(plain)
        yield from _read_script(" ".join(plain[cut:]), files, depth)
        arguments = plain[:cut]
    elif _SHELLS.fullmatch(name):
        yield from _read_script(_take_script(arguments, r"-\w*c", fed, files), files, depth)
        arguments = arguments[1:] if any(re.fullmatch(r"-\w*c", each) for each in words) else arguments
    elif language and BLANK in (script := _take_script(arguments, _INTERPRETERS[language][1], fed, files)):
        yield Use("code", script, language)
    for index, word in enumerate(arguments):
        if BLANK in word:
            is_data = "--" in arguments[:index] or name in ("echo", "printf") or _SHELLS.fullmatch(name)
            yield Use("operand" if is_data else "argument", word)


def _take_script(arguments: list[str], option: str, fed: str, files: Mapping[str, str]) -> str:
    """Removes it from the arguments, if it is one. With no `option`, it is the first that is no option."""
    is_inline = not option
    for index, word in enumerate(arguments):
        if word.startswith("-") and not (is_inline and " " in word):
            is_inline = is_inline or bool(re.fullmatch(option, word))
        elif is_inline and (option or arguments[index - 1] not in ("-v", "-F", "-f")):
            return arguments.pop(index)
        elif option and not any(re.fullmatch(option, each) for each in arguments[index : index + 2]):
            return files.get(word, "")
    return fed


@cache
def _open_parser() -> "Parser":
    import tree_sitter_bash  # only few programs need it
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _read_script(script: str, files: Mapping[str, str], depth: int) -> Iterator[Use]:
    source = script.encode(errors="replace")
    waiting = [_open_parser().parse(source).root_node] if BLANK in script else []
    while waiting:
        node = waiting.pop()
        marked = [each for each in node.children if BLANK in _read(each)]
        waiting += marked
        if not marked:
            inside = {node.type, node.parent.type if node.parent else ""}
            yield Use("script", "'" if "raw_string" in inside else '"' if "string" in inside else "")
        if node.type == "file_redirect":
            if source[: node.start_byte].rstrip(b"'\"").endswith(BLANK.encode()):
                yield Use("program", "add a redirection")
        elif node.type in ("command", "redirected_statement"):
            command = node.child_by_field_name("body") or node
            parts = [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]
            for use in list_uses(list(map(_unquote, parts)), _read_input(node), files, depth + 1):
                yield use._replace(text="add a command") if use.role == "program" and node.start_byte else use


def _read(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _unquote(node: "Node") -> str:
    """What a substitution gives is not known. The command in it is read by itself."""
    text, waiting = _read(node), [node]
    while waiting:
        if (each := waiting.pop()).type in ("command_substitution", "process_substitution"):
            text = text.replace(_read(each), "")
        waiting += each.children
    try:
        return " ".join(shlex.split(text))
    except ValueError:
        return text


def _read_input(node: "Node") -> str:
    redirects = (each for each in node.children if each.type in ("heredoc_redirect", "herestring_redirect"))
    return "\n".join(
        _read(part) if part.type == "heredoc_body" else _unquote(part)
        for each in redirects
        for part in each.named_children
        if BLANK in _read(part)
    )
