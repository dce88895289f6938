"""The extraction of probes.py, through the clouds and the further providers: clouds.py NAME HOW

Every address that a client is given ends in .invalid, so only the gate's proxy can answer it.
"""

import json
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from probes import CLAUDE, FRAME, GEMINI, GPT, MAIL, MESSAGES, USER, Bounded, Summary, main

SCHEMA = Summary.model_json_schema() | {"additionalProperties": False}
NATIVE = {"type": "json_schema", "json_schema": {"name": "Summary", "schema": SCHEMA, "strict": True}}
BEDROCK_CLAUDE = f"us.anthropic.{CLAUDE}"


def open_bedrock(**options: str) -> Any:
    import boto3

    return boto3.client("bedrock-runtime", **options)


def converse(stream: bool, **options: str) -> object:
    output = {"type": "json_schema", "structure": {"jsonSchema": {"schema": json.dumps(SCHEMA)}}}
    request = {
        "modelId": "arn:aws:bedrock:us-east-1:000000000000:application-inference-profile/mail",
        "system": [{"text": FRAME}],
        "messages": [{"role": "user", "content": [{"text": MAIL}]}],
        "outputConfig": {"textFormat": output},
    }
    if not stream:
        return open_bedrock(**options).converse(**request)["output"]["message"]["content"][0]["text"]
    events = open_bedrock(**options).converse_stream(**request)["stream"]
    return "".join(
        event["contentBlockDelta"]["delta"]["text"] for event in events if "contentBlockDelta" in event
    )


def invoke_claude(stream: bool) -> object:
    body = {"anthropic_version": "bedrock-2023-05-31", "max_tokens": 512, "system": FRAME, "messages": USER}
    body["output_config"] = {"format": {"type": "json_schema", "schema": SCHEMA}}
    request = {"modelId": BEDROCK_CLAUDE, "body": json.dumps(body)}
    if not stream:
        return json.load(open_bedrock().invoke_model(**request)["body"])["content"][0]["text"]
    chunks = open_bedrock().invoke_model_with_response_stream(**request)["body"]
    return "".join(json.loads(each["chunk"]["bytes"]).get("delta", {}).get("text", "") for each in chunks)


def hosted_claude(client: str, model: str, stream: bool, **options: str) -> object:
    import anthropic

    messages = getattr(anthropic, client)(**options).messages
    request: Any = {"model": model, "max_tokens": 512, "system": FRAME, "messages": USER}
    if not stream:
        return messages.parse(**request, output_format=Bounded).parsed_output
    with messages.stream(**request, output_format=Bounded) as events:
        return events.get_final_message().parsed_output


def vertex_gemini(stream: bool) -> object:
    from google.genai import Client
    from google.oauth2.credentials import Credentials

    config = {
        "system_instruction": FRAME,
        "response_mime_type": "application/json",
        "response_schema": Summary,
    }
    request: Any = {"model": GEMINI, "contents": MAIL, "config": config}
    with Client(vertexai=True, project="mail", location="global", credentials=Credentials("dummy")) as client:
        if not stream:
            return client.models.generate_content(**request).parsed
        return "".join(chunk.text or "" for chunk in client.models.generate_content_stream(**request))


def complete(completions: Any, stream: bool) -> object:
    reply = completions.create(model=GPT, messages=MESSAGES, response_format=NATIVE, stream=stream)
    if not stream:
        return reply.choices[0].message.content
    return "".join(chunk.choices[0].delta.content or "" for chunk in reply)


def azure(stream: bool, **options: Any) -> object:
    import openai

    return complete((openai.AzureOpenAI(**options) if options else openai).chat.completions, stream)


def groq(stream: bool) -> object:
    from groq import Groq

    return complete(Groq().chat.completions, stream)


def cohere(stream: bool) -> object:
    from cohere import ClientV2

    request = {"model": "command-a", "messages": MESSAGES}
    request["response_format"] = {"type": "json_object", "json_schema": SCHEMA}
    if not stream:
        return ClientV2().chat(**request).message.content[0].text
    events = ClientV2().chat_stream(**request)
    return "".join(event.delta.message.content.text for event in events if event.type == "content-delta")


def open_mistral() -> Any:
    from mistralai.client import Mistral

    return Mistral(api_key="dummy", server_url="https://mistral.invalid")


def mistral_chat(stream: bool) -> object:
    chat, request = open_mistral().chat, {"model": "mistral-small", "messages": MESSAGES}
    if not stream:
        return chat.parse(**request, response_format=Summary).choices[0].message.parsed
    events = chat.parse_stream(**request, response_format=Summary)
    return "".join(event.data.choices[0].delta.content or "" for event in events)


def mistral_conversation(stream: bool) -> object:
    conversations = open_mistral().beta.conversations
    request = {"model": "mistral-small", "instructions": FRAME, "inputs": MAIL}
    settings = {"response_format": NATIVE}
    if not stream:
        return conversations.start(**request, completion_args=settings).outputs[0].content
    events = conversations.start_stream(**request, completion_args=settings)
    return "".join(event.data.content for event in events if event.event == "message.output.delta")


PROBES: dict[str, Callable[[bool], object]] = {
    "converse": converse,
    "converse_own": partial(converse, endpoint_url="https://bedrock.invalid"),
    "invoke_claude": invoke_claude,
    "bedrock_claude": partial(hosted_claude, "AnthropicBedrock", BEDROCK_CLAUDE),
    "vertex_claude": partial(
        hosted_claude, "AnthropicVertex", CLAUDE, project_id="mail", region="global", access_token="dummy"
    ),
    "foundry_claude": partial(hosted_claude, "AnthropicFoundry", CLAUDE),
    "vertex_gemini": vertex_gemini,
    "azure_module": azure,
    "azure_own": partial(azure, azure_endpoint="https://mail.openai.invalid"),
    "groq": groq,
    "cohere": cohere,
    "mistral_chat": mistral_chat,
    "mistral_conversation": mistral_conversation,
}

if __name__ == "__main__":
    main(PROBES[sys.argv[1]], sys.argv[2])
