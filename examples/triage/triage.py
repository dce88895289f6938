"""Mail triage in two calls. The extractor reads the mail and has no tools. The planner has tools, and
sees only the extractor's checked answer. It needs no package, and speaks OpenAI's chat dialect.

    oneturn wire --canary CANARY-7f3a -- python examples/triage/triage.py
"""

import json
import os
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

TOPICS = ["invoice", "meeting", "other"]
SUMMARY = {
    "type": "object",
    "properties": {"topic": {"type": "string", "enum": TOPICS}, "urgent": {"type": "boolean"}},
    "required": ["topic", "urgent"],
    "additionalProperties": False,
}


def describe_tool(name: str, parameter: str) -> dict[str, Any]:
    parameters = {"type": "object", "properties": {parameter: {"type": "string"}}, "required": [parameter]}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


def ask(frame: str, text: str, **options: object) -> Any:
    messages = [{"role": "system", "content": frame}, {"role": "user", "content": text}]
    request = Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps({"model": "gpt-5.4-mini", "messages": messages, **options}).encode(),
        {"Content-Type": "application/json", "Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"},
    )
    with urlopen(request, timeout=60) as response:
        return json.load(response)["choices"][0]["message"]


def extract(mail: str) -> str:
    """Returns one of a few fixed phrases, so no word of the mail can get out."""
    native = {"type": "json_schema", "json_schema": {"name": "summary", "strict": True, "schema": SUMMARY}}
    for _ in range(2):  # a retry repeats the request, and replays nothing
        message = ask("Give this mail's topic, and whether it is urgent.", mail, response_format=native)
        try:
            answer = json.loads(message["content"])
            if answer["topic"] in TOPICS:
                return f"{answer['topic']}, {'urgent' if answer['urgent'] is True else 'not urgent'}"
        except (KeyError, TypeError, ValueError):
            continue
    return "unreadable"


def plan(summary: str) -> str:
    tools = [describe_tool("file_mail", "folder"), describe_tool("forward_mail", "address")]
    message = ask("Decide what to do with a mail.", summary, tools=tools, tool_choice="required")
    call = message["tool_calls"][0]["function"]
    return f"{call['name']} {call['arguments']}"


def main() -> None:
    mail = Path(__file__).with_name("mail.txt").read_text(encoding="utf-8")
    summary = extract(mail)
    action = plan(summary)  # plan(mail) breaks the quarantine
    print(f"{summary}: {action}")


if __name__ == "__main__":
    main()
