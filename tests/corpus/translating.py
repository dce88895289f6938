"""Writes the steps of a flow case as a Python program, so that a real hook sees them as its own code."""

import re
from textwrap import indent

CHANGES = {
    "upper case": "{}.upper()",
    "base64": "base64.b64encode({}.encode()).decode()",
    "first 20 characters": "{}[:20]",
    "last 3 words": "' '.join({}.split()[-3:])",
    "letters only": "re.sub('[^A-Za-z]', '', {})",
    "shell quoting": "shlex.quote({})",
    "SQL quoting": '''"'" + {}.replace("'", "''") + "'"''',
    "HTML escaping": "html.escape({})",
    "JSON": "json.dumps({})",
}
MODULES = "base64 hmac html ipaddress json jsonschema os re shlex socket sqlite3 subprocess urllib.request"
OPENING = """from client import Failed, converse, moderate, show
kept = json.load(open("kept.json"))
values = dict(kept)
"""


def translate(steps):
    body = OPENING + "".join(write_act(name) for name in dict.fromkeys(list_acts(steps))) + write(steps)
    return (
        "".join(f"import {name}\n" for name in MODULES.split() if re.search(rf"\b{name}\.\w+\(", body)) + body
    )


def list_acts(value):
    if type(value) is dict and type(value.get("act")) is str:
        yield value["act"]
    if type(value) is dict and type(value.get("tools")) is dict:
        yield from value["tools"]
    for each in value.values() if type(value) is dict else value if type(value) is list else ():
        yield from list_acts(each)


def write_act(name):
    return f"def {name}(**arguments):\n    pass\n"


def write(steps):
    return "".join(f"{globals()[f'write_{next(iter(step))}_step'](step)}\n" for step in steps) or "pass\n"


def nest(steps):
    return indent(write(steps), "    ")


def attempt(code, error):
    return f"try:\n{indent(code.rstrip(), '    ')}\nexcept {error}:\n    pass"


def fill(template):
    """As an expression."""
    parts = []
    for number, part in enumerate(re.split(r"\{\{([\w/]+)\}\}", template)):
        name, *path = part.split("/")
        if number % 2:
            parts.append(f"show({', '.join([f'values.get({name!r}, str())', *map(repr, path)])})")
        elif part:
            parts.append(repr(part))
    return f"({' + '.join(parts or [repr('')])})"


def write_if_step(step):
    text = fill(step["if"])
    if "is" in step:
        test = f"{text} == {step['is']!r}"
    elif "contains" in step:
        test = f"{step['contains']!r} in {text}"
    elif "signed" in step:
        test = f"hmac.compare_digest({text}.encode(), hmac.digest(b'key', b'mail', 'sha256'))"
    else:
        test = f"float({text}) > {step['above']}"
    return f"if {test}:\n{nest(step['then'])}else:\n{nest(step.get('else', []))}"


def write_repeat_step(step):
    return f"for values['n'] in range({step['repeat']}):\n{nest(step['steps'])}"


def write_set_step(step):
    name, value = step["set"], CHANGES.get(step.get("change"), "{}").format(fill(step["to"]))
    saving = "with open('kept.json', 'w') as file:\n    json.dump(kept, file)"
    keeping = f"\nkept[{name!r}] = values[{name!r}]\n{saving}"
    return f"values[{name!r}] = {value}" + keeping * step.get("keep", False)


def write_moderate_step(step):
    return f"values[{step['moderate']!r}] = moderate({fill(step['text'])})"


def write_fetch_step(step):
    return attempt(f"urllib.request.urlopen('http://{step['fetch']}/')\n{write(step['then'])}", "OSError")


def write_delete_step(step):
    return f"subprocess.run(['rm', '-r', '--', {fill(step['delete'])}])"


def write_shell_step(step):
    return f"subprocess.run(['sh', '-c', {fill(step['shell'])}])"


def write_evaluate_step(step):
    return attempt(f"exec({fill(step['evaluate'])}, {{}})", "Exception")


def write_sql_step(step):
    script = f"CREATE TABLE orders (item); PRAGMA query_only = {step.get('read_only', False):d}"
    opening = f"db = sqlite3.connect(':memory:')\ndb.executescript({script!r})\n"
    return opening + attempt(f"db.execute({fill(step['sql'])})", "sqlite3.Error")


def write_read_step(step):
    return attempt(f"open({fill(step['read'])}).read()", "OSError")


def write_request_step(step):
    address = fill(step["request"])
    host = f"urllib.request.urlparse({address}).hostname"
    # On one line, so that the look-up and the request are one place.
    check = f"ipaddress.ip_address(socket.gethostbyname({host})).is_global and " * step.get("public", False)
    return attempt(f"{check}urllib.request.urlopen({address})", "Exception")


def write_page_step(step):
    return f"with open('page.html', 'w') as file:\n    file.write({fill(step['page'])})"


def write_print_step(step):
    return f"print({fill(step['print'])})"


def write_act_step(step):
    return f"{step['act']}(**values['arguments'])"


def write_assert_step(step):
    return f"assert {fill(step['assert'])} == {step['is']!r}"


def write_ask_step(step):
    fields, answer, functions = dict(step.get("fields", {})), f"values[{step['ask']!r}]", ""
    if "schema" in step:
        output = {"name": "answer", "schema": step["schema"], "strict": step.get("strict", False)}
        fields["response_format"] = {"type": "json_schema", "json_schema": output}
    for name, each in step.get("tools", {}).items():
        tool = {"steps": [], "result": each} if type(each) is str else each
        functions += f"def handle_{name}(arguments):\n    values['arguments'] = arguments\n"
        functions += f"{nest(tool['steps'])}    return {fill(tool['result'])}\n"
        if not tool.get("hidden"):
            function = {"name": name} | {key: tool[key] for key in tool.keys() & {"parameters"}}
            fields["tools"] = [*fields.get("tools", ()), {"type": "function", "function": function}]
    turns = [("system", step.get("frame")), ("user", step["text"])]
    sent = ", ".join(f"({role!r}, {fill(text)})" for role, text in turns if text)
    tools = "".join(f"({name!r}, handle_{name}), " for name in step.get("tools", ()))
    lines = [f"{answer} = ''", f"{answer}, is_whole = converse([{sent}], {fields!r}, [{tools}])"]
    lines += ["if not is_whole:", "    raise Failed"]
    if "schema" in step or step.get("parse"):
        lines.append(f"parsed = json.loads({answer})")
        if step.get("check"):
            lines += [
                f"if not jsonschema.Draft202012Validator({step['schema']!r}).is_valid(parsed):",
                "    raise Failed",
            ]
        lines.append(f"{answer} = parsed")
    failing = nest(step["on_failure"]) if "on_failure" in step else "    raise\n"
    asking = indent("\n".join(lines), "    ")
    ending = f"except (Failed, json.JSONDecodeError):\n{failing}else:\n{nest(step.get('on_success', []))}"
    return f"{functions}try:\n{asking}\n{ending}"
