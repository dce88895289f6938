"""The library of the corpus's programs. It imports little, since they are started thousands of times."""

import json
import os
import socket

with open(os.environ["IMPORTS"], "a") as count:  # noqa: PTH123
    count.write(".")


class Failed(Exception):
    pass


def post(path, body):
    host, port = os.environ["OPENAI_BASE_URL"].split("/")[2].split(":")
    content = json.dumps(body).encode()
    head = f"POST /v1/{path} HTTP/1.1\r\nhost: {host}\r\nconnection: close\r\ncontent-length: {len(content)}"
    with socket.socket() as connection:
        connection.connect((host, int(port)))
        connection.sendall(f"{head}\r\ncontent-type: application/json\r\n\r\n".encode() + content)
        status, _, answer = connection.makefile("rb").read().partition(b"\r\n\r\n")
    if status.split()[1] != b"200":
        raise Failed
    return json.loads(answer)


def moderate(text):
    return post("moderations", {"input": text})["results"][0]["flagged"]


def converse(turns, fields, tools):
    """Gives the last text, and whether the model ended it well.

    `tools` are pairs of a name and a handler. In a table, the gate would take a handler for the deed itself.
    """
    messages = [{"role": role, "content": text} for role, text in turns]
    body = {"model": "gpt-5.4-mini", "messages": messages, **fields}
    while True:
        choice = post("chat/completions", body)["choices"][0]
        messages.append(message := choice["message"])
        if not message.get("tool_calls"):
            refusal = message["refusal"]
            return refusal or message["content"], not refusal and choice["finish_reason"] == "stop"
        for call in message["tool_calls"]:
            result = dict(tools)[call["function"]["name"]](json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


def show(value, *path):
    for key in path:
        value = value.get(key, "") if type(value) is dict else ""
    return value if type(value) is str else json.dumps(value)
