"""Gemini generateContent. The server takes camelCase or snake_case, and one object for a list."""

import re
from functools import partial

from oneturn_conformance.wire import faults, rules
from oneturn_conformance.wire.faults import Finding
from oneturn_conformance.wire.rules import Dialect, Json, all_of, describe, dig, each, flag, one_turn, tools


def snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


fields = partial(rules.fields, respell=snake_case)

_DATA = "text inlineData fileData"
_DATA_NAMES = frozenset(f"{_DATA} {snake_case(_DATA)}".split())
_PART_FIELDS = fields(
    f"""{_DATA} audioMetadata audioTranscription documentMetadata imageMetadata mediaProcessing
    mediaResolution partMetadata speechMetadata spreadsheetMetadata videoMetadata""",
    {
        **all_of(
            "functionCall functionResponse toolCall toolResponse executableCode codeExecutionResult",
            rules.always(faults.REPLAYED),
        ),
        **all_of("thought thoughtSignature", flag(faults.REPLAYED)),
    },
)


def _part(part: Json, at: str, found: list[Finding]) -> None:
    """A part has no `type`: the field that holds its data is its type."""
    before = len(found)
    _PART_FIELDS(part, at, found)
    if len(found) > before and type(part) is dict and all(part.get(name) is None for name in _DATA_NAMES):
        found[before:] = [
            (faults.UNKNOWN_TYPE, at, describe(pointer.rpartition("/")[2]))
            if fault is faults.UNKNOWN_FIELD
            else (fault, pointer, subject)
            for fault, pointer, subject in found[before:]
        ]


_CONTENT = fields("role", {"parts": each(_part, bare=(dict,)), "tools": tools})
_TURNS = one_turn(_CONTENT, user=("user", "USER", "", None), frames=())


def _contents(value: Json, at: str, found: list[Finding]) -> None:
    if type(value) is not dict:
        _TURNS(value, at, found)
        return
    inner: list[Finding] = []
    _TURNS([value], "", inner)
    found += [(fault, at + pointer.removeprefix("/0"), subject) for fault, pointer, subject in inner]


_THINKING = fields("thinkingBudget thinkingLevel", {"includeThoughts": flag(faults.REASONING)})

GENERATE = Dialect(
    name="gemini",
    turns="contents",
    frames=("systemInstruction", "system_instruction"),
    body=fields(
        "labels model modelArmorConfig outputConfig safetySettings serviceTier store toolConfig",
        {
            "contents": _contents,
            "systemInstruction": _CONTENT,
            "tools": tools,
            "cachedContent": flag(faults.STORED_TOOL, faults.STATE),
            "continuationToken": flag(faults.STATE),
            "cacheControl": flag(
                faults.CACHE, when=lambda control: control and dig(control, "mode") != "OFF"
            ),
            "generationConfig": fields(
                """audioTimestamp audioTranscriptionConfig candidateCount enableAffectiveDialog
                enableEnhancedCivicAnswers frequencyPenalty imageConfig logprobs maxOutputTokens
                mediaResolution modelConfig presencePenalty responseFormat responseJsonSchema
                responseLogprobs responseMimeType responseModalities responseSchema routingConfig seed
                speechConfig stopSequences temperature topK topP translationConfig""",
                {"thinkingConfig": _THINKING},
            ),
        },
    ),
)
