"""Times parsing, prompt building, narrowing and unwrapping at one size and at ten times that size."""

import json
import statistics
import timeit
from collections.abc import Callable
from functools import partial

from oneturn import Layout, Lesson, Pending, Schema, build_prompt, narrow, parse_answer, read_reply, unwrap

SIZE = 1000
Job = Callable[[], object]


def answer(size: int) -> tuple[str, list[str]]:
    ids = [f"L{number}" for number in range(size)]
    applies = [{"id": id, "why": "the same lock", "grade": " 3 "} for id in ids]
    resolved = [{"id": id, "verdict": "changed", "avoids_consequence": True} for id in ids]
    return json.dumps({"applies": applies, "resolved": resolved}), ids


def parsing(size: int) -> Job:
    text, ids = answer(size)
    return partial(parse_answer, text, ids, ids)


def reading(size: int) -> Job:
    text, ids = answer(size)
    return partial(
        read_reply, f"<think>{text}</think>```\n{text}\n```", ids, ids, stop="end", untrusted=text[:-1]
    )


def building(layout: Layout, hardened: bool, size: int) -> Job:
    lessons = [Lesson(f"L{n}", "Is the\nlock held? " * 5, ["a call"] * 3, "a stall") for n in range(size)]
    pending = [Pending(lesson, f"{n // 3}\n" * 20, "after\n" * 20) for n, lesson in enumerate(lessons)]
    return partial(build_prompt, "a line\n" * 10 * size, lessons, pending, layout=layout, hardened=hardened)


def hostile(
    text: Callable[[int], str], untrusted: Callable[[int], str] = lambda _: ""
) -> Callable[[int], Job]:
    return lambda size: partial(read_reply, text(100 * size), [], stop="end", untrusted=untrusted(100 * size))


def nearly_periodic(size: int) -> str:
    return '{"a":[' + '{"a":[]},' * (size // 20) + '{"b":[]},' + '{"a":[]},' * (size // 20) + "0]}"


def narrowing(item: str) -> Callable[[int], Job]:
    """Under two forms that both recur, so that each value is reached in many ways."""
    forms: list[Schema] = [
        {
            "type": "object",
            "properties": {name: {"enum": ["x"]}, "v": {"type": "array", "items": {"$ref": "#"}}},
        }
        for name in "ab"
    ]
    return lambda size: partial(narrow, {"anyOf": forms}, '{"v":[' + ",".join([item] * (size // 5)) + "]}")


def unwrapping(text: Callable[[int], str]) -> Callable[[int], Job]:
    return lambda size: partial(unwrap, text(10 * size))


JOBS: dict[str, Callable[[int], Job]] = {
    "parse an answer": parsing,
    "read a reply": reading,
    "build the shortlist layout": partial(building, "shortlist", False),
    "build the whole layout": partial(building, "whole", False),
    "build it hardened": partial(building, "whole", True),
    "harden near-declarations": lambda n: partial(
        build_prompt, "", [Lesson("a", "declared   " * 10 * n)], hardened=True
    ),
    "reply: braces that open nothing": hostile(lambda n: "{ " * n),
    "reply: a brace and endless space": hostile(lambda n: "{" + " " * n),
    "reply: reasoning never closed": hostile(lambda n: "<think></think" * (n // 10)),
    "reply: a string never closed": hostile(lambda n: '{"' + '\\"{' * n),
    "reply: a repeated key at the end": hostile(
        lambda n: "{" + "".join(f'"{k}":0,' for k in range(n // 100)) + '"0":0}'
    ),
    "reply: a near echo, many times": hostile(nearly_periodic, lambda n: '{"a":[]},' * n),
    "narrow: many items": narrowing('{"a":"x","note":"free text"}'),
    "narrow: nested unions": narrowing('{"v":[' * 10 + "]}" * 10),
    "unwrap: many blocks": unwrapping(lambda n: "<think></think> " * n),
    "unwrap: many copies": unwrapping(lambda n: '{"a": "</think>"} ' * n),
    "unwrap: headers that never end": unwrapping(lambda n: "<|end|>   <|channel|>final " * n),
    "unwrap: endless space at the end": unwrapping(
        lambda n: "<|channel|>final<|message|><|end|>" + " " * 10 * n + "x"
    ),
}


def seconds(jobs: list[Job]) -> float:
    return statistics.mean(timeit.timeit(job, number=1) for job in jobs)


def main() -> None:
    print(f"{'':<34}{'1x, ms':>8}{'10x, ms':>9}{'ratio':>7}")
    for name, make in JOBS.items():
        # Ten separate small inputs, or the small one alone would stay in the processor's cache.
        small, large = [make(SIZE) for _ in range(10)], [make(10 * SIZE)]
        rounds = [(seconds(small), seconds(large)) for _ in range(9)]
        one, ten = (min(times) for times in zip(*rounds, strict=True))
        print(f"{name:<34}{one * 1000:>8.2f}{ten * 1000:>9.2f}{ten / one:>7.1f}")


if __name__ == "__main__":
    main()
