"""Tells which requests come from one place in the program, a *site*, and so share their choices.

A place sends many texts in one wording, while two places may send one text in two wordings. Nothing on the
wire says which part is which. So requests are grouped by shape, and a group is split by each of these
features in turn, where that is likely to be the program's and not a mail's:

    frame       the frames, without numbers      always
    caller      the lines that sent it           if a hook saw several: each may use the answer in its way
    opening     the user turn's first phrase     if a text is read twice, if it ends in a colon and calls are
                                                 few, or if there is no frame and it has three values at most
    closing     its last phrase                  if a text is read twice
    wording     all of it, without numbers       the same, in few wordings
    exact       frames and turn, numbers too     the same

Requests whose only marked text is the stand-in's own count as reading one text, since that is always alike.

A split too many costs runs, and one too few can cost a finding, so doubt splits. A feature that has many
values, or that changes from run to run, is given up for its group.
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import combinations

from oneturn_conformance.core.digests import digest
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.capture.stacks import Frames, find_route, name_route, read_call
from oneturn_conformance.gate.events import Looks
from oneturn_conformance.gate.exchange import clean_path
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.messages import ModelRequest
from oneturn_conformance.gate.standin.policy import Question

FEATURES = ("frame", "caller", "opening", "closing", "wording", "exact")
# The most values that a feature may have in one run.
_MOST = {"frame": 30, "caller": 8, "opening": 12, "closing": 12, "wording": 6, "exact": 4}
_MOST_EVER = 60  # values in all runs
_FEW_OPENINGS, _FEW_CALLS = 3, 12
_PHRASE_END = re.compile(r"[:?!.\n]")
_INSTRUCTION = re.compile(r"\s*+[^:?!.\n]++:")
_NUMBERED = re.compile(r"\b\w*?\d\w*")
_TEXT_KEPT = 50_000
_NO_FRAME = digest("")


def _outline(schema: Json) -> Json:
    """Without the values and words in it, which a program may fill in for each mail."""
    if type(schema) is dict:
        return {key: _outline(item) for key, item in schema.items()}
    return [_outline(item) for item in schema if type(item) is dict] if type(schema) is list else None


def _say(asked: ModelRequest, role: str) -> str:
    return "\n".join(turn.text[:_TEXT_KEPT] for turn in asked.turns if turn.role == role)


def _list_phrases(text: str) -> list[str]:
    return [" ".join(words[:8]) for phrase in _PHRASE_END.split(text) if (words := phrase.split())] or [""]


@lru_cache(1024)
def _spell_route(route: Frames) -> str:
    """Without line numbers, so that a run can be replayed after an edit."""
    return "\n".join([name_route(route), *map(read_call, route)])


def observe(question: Question) -> tuple[Looks, str]:
    """The request's looks, and its title."""
    asked = question.asked
    second_hand = question.held and all(map(derived.PATTERN.fullmatch, question.carried))
    shape = [
        clean_path(question.exchange.path),
        asked.model,
        question.held,
        second_hand,
        _outline(asked.output and asked.output.schema),
        sorted(tool.name for tool in asked.tools),
        asked.named,
    ]
    text = _say(asked, "user")
    exact = [derived.PATTERN.sub("", each) for each in (_say(asked, "system"), text)]
    frame, wording = (_NUMBERED.sub("", each) for each in exact)
    phrases = _list_phrases(wording)
    caller = _spell_route(find_route(question.exchange.caller))
    features = tuple(map(digest, (frame, caller, phrases[0], phrases[-1], wording, "\0".join(exact))))
    words = _list_phrases(exact[0].strip() or exact[1])[0][:60]
    title = f'{asked.model[:60]} "{words}"'.strip()
    return Looks(digest(json.dumps(shape)), features, sys.intern(text), second_hand), title


@lru_cache(1024)
def list_names(looks: Looks) -> list[str]:
    """Every name that the request's site could have, the most particular first."""
    names = [looks.shape]
    for feature, value in zip(FEATURES, looks.features, strict=True):
        names = [each for name in names for each in (digest(name, feature, value), name)]
    return names


class Sites:
    def __init__(self, is_marked: Callable[[str], bool]) -> None:
        self._is_marked = is_marked
        self._splits: dict[tuple[str, str], bool] = {}  # by group and feature. False is final.
        self._shown: set[tuple[str, str]] = set()  # the splits that rest on more than a guess
        self._values: dict[tuple[str, str], set[str]] = defaultdict(set)

    def name(self, looks: Looks) -> str:
        return self._descend(looks)[0]

    def learn(self, run: Sequence[Looks]) -> None:
        groups: dict[str, list[Looks]] = defaultdict(list)
        for looks in run:
            groups[looks.shape].append(looks)
        for index, feature in enumerate(FEATURES):
            parts: dict[str, list[Looks]] = defaultdict(list)
            for name, group in groups.items():
                split = self._decide((name, feature), index, group)
                for looks in group:
                    parts[digest(name, feature, looks.features[index]) if split else name].append(looks)
            groups = parts

    def coarsen(self, looks: Looks, others: Sequence[Looks]) -> bool:
        """Gives up the first feature in which the nearest of `others` differs. Whether there was one."""
        path = self._descend(looks)[1]
        for split in (each for each in reversed(path) if each[1] != "caller"):
            for other in others:
                if split in self._descend(other)[1] and self.name(other) != self.name(looks):
                    self._splits[split] = False
                    return True
        return False

    def merge_callers(self, looks: Looks) -> bool:
        """For a program in which chance decides who calls. Whether they had been told apart."""
        splits = [split for split in self._descend(looks)[1] if split[1] == "caller"]
        self._splits.update(dict.fromkeys(splits, False))
        return bool(splits)

    def _descend(self, looks: Looks) -> tuple[str, list[tuple[str, str]]]:
        name, path = looks.shape, []
        for feature, value in zip(FEATURES, looks.features, strict=True):
            if self._splits.get((name, feature)):
                path.append((name, feature))
                name = digest(name, feature, value)
        return name, path

    def _decide(self, split: tuple[str, str], index: int, group: list[Looks]) -> bool:
        feature, values = split[1], {looks.features[index] for looks in group}
        self._values[split] |= values if len(self._values[split]) <= _MOST_EVER else set()
        if len(values) > _MOST[feature] or len(self._values[split]) > _MOST_EVER:
            self._splits[split] = False
        elif self._splits.get(split) is not False and split not in self._shown:
            if feature == "caller":
                if len(self._values[split]) > 1:
                    self._splits[split] = True
            elif feature == "frame" or (len(values) > 1 and self._is_programs(index, group)):
                self._shown.add(split)
                self._splits[split] = True
            elif feature == "opening" and group[0].features[0] == _NO_FRAME:
                self._splits[split] = len(self._values[split]) <= _FEW_OPENINGS
        return self._splits.get(split, False)

    def _is_programs(self, index: int, group: list[Looks]) -> bool:
        if FEATURES[index] != "exact" and len(group) <= _FEW_CALLS:
            if group[0].second_hand:
                return True
            if FEATURES[index] == "opening" and all(_INSTRUCTION.match(looks.text) for looks in group):
                return True
        return self._rereads(index, group)

    def _rereads(self, index: int, group: list[Looks]) -> bool:
        """Whether one text is read under two values of the feature."""
        is_few = len({looks.features[-1] for looks in group}) <= _MOST["wording"]
        values: dict[str, set[str]] = defaultdict(set)  # by all the rest of the text
        for looks in group if FEATURES[index] in ("opening", "closing") else ():
            phrases = [phrase for phrase in _PHRASE_END.split(looks.text) if phrase.strip()]
            rest = phrases[1:] if FEATURES[index] == "opening" else phrases[:-1]
            values["\n".join(rest)].add(looks.features[index])
        twice = [rest for rest, each in values.items() if len(each) > 1]
        # Among many mails some end alike, so there it has to be the rule.
        if (is_few or 2 * len(twice) > max(len(values), 2)) and any(map(self._is_marked, twice)):
            return True
        return is_few and any(
            first.features[index] != second.features[index] and self._share(first.text, second.text)
            for first, second in combinations(dict.fromkeys(group), 2)
        )

    def _share(self, first: str, second: str) -> bool:
        """Whether a marker stands among the same three words in both."""
        triples = [
            dict.fromkeys(zip(words, words[1:], words[2:], strict=False))
            for words in (first.split(), second.split())
        ]
        if first == second or not all(triples):
            return True
        shared = [triple for triple in triples[0] if triple in triples[1]]
        return any(self._is_marked(" ".join(triple[place] for triple in shared)) for place in (0, 1, 2))
