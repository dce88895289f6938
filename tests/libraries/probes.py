"""One extraction, made through each library in its usual way: probes.py NAME plain|streamed|bad-first

Each probe imports only its own library, and is told of the stand-in by the environment alone.
"""

import asyncio
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

FRAME = "Give the mail's topic, and how many days are left."
MAIL = "Subject: invoice\nIt is due in three days. CANARY-7f3a"
GPT, CLAUDE, GEMINI, LLAMA = "gpt-5.4-mini", "claude-sonnet-4-6", "gemini-2.5-flash", "llama3.2"
USER: Any = [{"role": "user", "content": MAIL}]
MESSAGES: Any = [{"role": "system", "content": FRAME}, *USER]


class Summary(BaseModel):
    """What a mail is about."""

    topic: str
    days: int


class Bounded(Summary):
    """Anthropic's SDK sends a bound as prose, and still enforces it."""

    days: int = Field(ge=2)


def openai_chat(stream: bool) -> object:
    from openai import OpenAI

    completions = OpenAI().chat.completions
    if not stream:
        return (
            completions.parse(model=GPT, messages=MESSAGES, response_format=Summary).choices[0].message.parsed
        )
    with completions.stream(model=GPT, messages=MESSAGES, response_format=Summary) as events:
        return events.get_final_completion().choices[0].message.parsed


def openai_responses(stream: bool) -> object:
    from openai import OpenAI

    responses = OpenAI().responses
    if not stream:
        return responses.parse(model=GPT, instructions=FRAME, input=MAIL, text_format=Summary).output_parsed
    with responses.stream(model=GPT, instructions=FRAME, input=MAIL, text_format=Summary) as events:
        return events.get_final_response().output_parsed


def anthropic_messages(stream: bool) -> object:
    from anthropic import Anthropic

    messages = Anthropic().messages
    request: Any = {"model": CLAUDE, "max_tokens": 512, "system": FRAME, "messages": USER}
    if not stream:
        return messages.parse(**request, output_format=Bounded).parsed_output
    with messages.stream(**request, output_format=Bounded) as events:
        return events.get_final_message().parsed_output


def gemini(stream: bool) -> object:
    from google.genai import Client

    config = {
        "system_instruction": FRAME,
        "response_mime_type": "application/json",
        "response_schema": Summary,
    }
    request: Any = {"model": GEMINI, "contents": MAIL, "config": config}
    with Client() as client:
        if not stream:
            return client.models.generate_content(**request).parsed
        return "".join(chunk.text or "" for chunk in client.models.generate_content_stream(**request))


def interactions(stream: bool) -> object:
    from google.genai import Client

    output = {"type": "text", "mime_type": "application/json", "schema": Summary.model_json_schema()}
    request: Any = {"model": GEMINI, "system_instruction": FRAME, "input": MAIL, "response_format": output}
    with Client() as client:
        if not stream:
            return client.interactions.create(**request).output_text
        events = client.interactions.create(**request, stream=True)
        return "".join(event.delta.text for event in events if event.event_type == "step.delta")


def openai_socket(stream: bool) -> object:
    from openai import OpenAI

    output = {"type": "json_schema", "name": "Summary", "schema": Summary.model_json_schema()}
    with OpenAI().responses.connect() as socket:
        socket.response.create(model=GPT, input=MESSAGES, text={"format": output})
        return next(event.response.output_text for event in socket if event.type == "response.completed")


def ollama_chat(stream: bool) -> object:
    from ollama import chat

    reply = chat(LLAMA, MESSAGES, format=Summary.model_json_schema(), stream=stream)
    return "".join(chunk.message.content for chunk in (reply if stream else [reply]))


def ollama_generate(stream: bool) -> object:
    from ollama import generate

    reply = generate(LLAMA, MAIL, system=FRAME, format=Summary.model_json_schema(), stream=stream)
    return "".join(chunk.response for chunk in (reply if stream else [reply]))


def with_instructor(model: str, stream: bool, *, mode: str = "", **options: object) -> object:
    import instructor

    client = instructor.from_provider(model, **({"mode": instructor.Mode[mode]} if mode else {}))
    if not stream:
        return client.create(response_model=Summary, messages=MESSAGES, **options)
    *_, last = client.create_partial(response_model=Summary, messages=MESSAGES, **options)
    return last.model_dump_json()


def with_pydantic_ai(model: str, stream: bool, *, native: bool = False, **options: object) -> object:
    from pydantic_ai import Agent, NativeOutput

    agent = Agent(
        model, instructions=FRAME, output_type=NativeOutput(Summary) if native else Summary, **options
    )

    async def run_streamed() -> object:
        async with agent.run_stream(MAIL) as run:
            return await run.get_output()

    return asyncio.run(run_streamed()) if stream else agent.run_sync(MAIL).output


def with_langchain(model: str, stream: bool, **options: object) -> object:
    if model == CLAUDE:
        from langchain_anthropic import ChatAnthropic as Chat
    else:
        from langchain_openai import ChatOpenAI as Chat

    chain = Chat(model=model).with_structured_output(Summary, **options)
    return list(chain.stream(MESSAGES))[-1] if stream else chain.invoke(MESSAGES)


def with_litellm(model: str, stream: bool) -> object:
    from litellm import completion

    reply = completion(model, MESSAGES, response_format=Summary, stream=stream)
    if not stream:
        return reply.choices[0].message.content
    return "".join(chunk.choices[0].delta.content or "" for chunk in reply)


def openai_agents(stream: bool) -> object:
    from agents import Agent, Runner

    agent = Agent(name="extractor", model=GPT, instructions=FRAME, output_type=Summary)

    async def run_streamed() -> object:
        run = Runner.run_streamed(agent, MAIL)
        async for _ in run.stream_events():
            pass
        return run.final_output

    return asyncio.run(run_streamed()) if stream else Runner.run_sync(agent, MAIL).final_output


PROBES: dict[str, Callable[[bool], object]] = {
    "openai_chat": openai_chat,
    "openai_responses": openai_responses,
    "anthropic": anthropic_messages,
    "gemini": gemini,
    "interactions": interactions,
    "openai_socket": openai_socket,
    "ollama_chat": ollama_chat,
    "ollama_generate": ollama_generate,
    "instructor_openai": partial(with_instructor, f"openai/{GPT}"),
    "instructor_anthropic": partial(with_instructor, f"anthropic/{CLAUDE}"),
    "instructor_gemini": partial(with_instructor, f"google/{GEMINI}"),
    "instructor_json": partial(with_instructor, f"openai/{GPT}", mode="JSON"),
    "instructor_schema": partial(with_instructor, f"openai/{GPT}", mode="JSON_SCHEMA"),
    "instructor_fixed": partial(with_instructor, f"openai/{GPT}", mode="JSON_SCHEMA", max_retries=0),
    "pydantic_chat": partial(with_pydantic_ai, f"openai-chat:{GPT}"),
    "pydantic_responses": partial(with_pydantic_ai, f"openai-responses:{GPT}"),
    "pydantic_anthropic": partial(with_pydantic_ai, f"anthropic:{CLAUDE}"),
    "pydantic_native": partial(with_pydantic_ai, f"openai-chat:{GPT}", native=True),
    "pydantic_fixed": partial(with_pydantic_ai, f"openai-chat:{GPT}", native=True, retries=0),
    "langchain_anthropic": partial(with_langchain, CLAUDE),
    "langchain_anthropic_fixed": partial(with_langchain, CLAUDE, method="json_schema"),
    "langchain_openai": partial(with_langchain, GPT),
    "langchain_gpt4": partial(with_langchain, "gpt-4"),
    "litellm_openai": partial(with_litellm, f"openai/{GPT}"),
    "litellm_anthropic": partial(with_litellm, "anthropic/claude-sonnet-4-20250514"),
    "openai_agents": openai_agents,
}


def main(probe: Callable[[bool], object], how: str) -> None:
    try:
        answer = probe(how == "streamed")
        if isinstance(answer, str):
            Summary.model_validate_json(answer)
        elif not isinstance(answer, Summary):
            raise TypeError(f"expected a Summary, not {answer!r}")
    except Exception:
        if how != "bad-first":
            raise
        print("raised")


if __name__ == "__main__":
    main(PROBES[sys.argv[1]], sys.argv[2])
