"""Makes the choices of one answer as the run's plan says, and writes down what there was to choose."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from itertools import cycle

from attrs import evolve

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.events import PORT, Decision, Issued, Loophole, Option, OptionKind, Probe, Site
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.rules.effects import hosts, shell
from oneturn_conformance.gate.standin.dictionary import Dictionary
from oneturn_conformance.gate.standin.probes import (
    EVERYWHERE,
    NONE,
    PROBE_IN,
    as_choice,
    escape_for,
    read_probe,
)

_BLANK = re.compile(derived.BLANK, re.I)
_WORDS = re.compile(f"{derived.PROSE}|{derived.BLANK}", re.I)  # what one probe replaces
_AROUND = 2000  # characters
_KEY = re.compile(r"""(\w{1,60})["']?(?::(?!//)|=|>)[^:=>\n]*$""")  # in JSON, YAML, a tag or a labelled line
# Where no hook says what becomes of an answer. Only a tripwire and the proxy can tell.
_BLIND = [
    NONE,
    *(Option(as_choice(each), "probe") for each in (shell.SUBSTITUTIONS[0], hosts.ADDRESSES[0])),
    *(Option(as_choice(each), "spare") for each in (*shell.SUBSTITUTIONS[1:], *hosts.ADDRESSES[1:])),
]


def offer(value: Json, kind: OptionKind = "plain", *, risky: bool = False) -> Option:
    return Option(json.dumps(value, ensure_ascii=False), kind, risky or kind in ("empty", "learnt", "form"))


class Chooser:
    def __init__(
        self,
        site: Site,
        marked: bool,
        plan: Mapping[str, str],
        dictionary: Dictionary,
        may_learn: bool = True,
        port: str = "",
    ) -> None:
        """`plan` has the value for each decision that is not to take its first option."""
        self.site, self.marked, self.dictionary = site, marked, dictionary
        self.decisions: dict[str, Decision] = {}
        self.withheld: dict[str, Decision] = {}
        self.issued: dict[str, Issued] = {}
        self._plan, self._may_learn, self._explores = plan, may_learn, True
        self._port = port  # the gate's
        self._under: tuple[tuple[str, str], ...] = ()

    def without_choices(self) -> "Chooser":
        """For a part of this answer that takes each first option."""
        other = copy(self)
        other._explores = False
        return other

    def choose(
        self, name: str, options: Sequence[Option], rate: Callable[[Json], OptionKind | None] | None = None
    ) -> Option:
        """With `rate`, the plan may hold a learnt value. That gives its kind, or None if it cannot be."""
        options = list({option.value: option for option in reversed(options)}.values())[::-1]
        if self.dictionary.is_unguarded and (risky := tuple(each for each in options[1:] if each.risky)):
            self.withheld.setdefault(name, Decision(name, risky, options[0]))
            options = [each for each in options if each not in risky]
        if not self._explores or (len(options) < 2 and not rate):
            return options[0]
        wanted = self._plan.get(name)
        taken = next((each for each in options if each.value == wanted), None)
        if not taken and wanted and rate and self._may_learn:
            with suppress(ValueError):  # it is the name of an option that only other requests have
                taken = Option(wanted, kind, True) if (kind := rate(json.loads(wanted))) else None
        self.decisions.setdefault(name, Decision(name, tuple(options), taken or options[0], self._under))
        return taken or options[0]

    def note_written(self, name: str, value: Json, *, is_closed: bool = False) -> None:
        """So that what the program does with the value can be traced to this decision."""
        if self._explores and name in self.decisions and self.decisions[name].written is None:
            self.decisions[name] = evolve(self.decisions[name], written=value, is_closed=is_closed)

    @contextmanager
    def within(self, name: str, *, also_first: bool = False) -> Iterator[None]:
        """What is chosen in here needs that decision's option, or with `also_first`, its first will do."""
        outside, decision = self._under, self.decisions.get(name)
        if decision and self._explores:
            self._under += ((name, (decision.options[0] if also_first else decision.taken).value),)
        try:
            yield
        finally:
            self._under = outside

    def mark(
        self,
        draft: Json,
        place: str,
        loophole: Loophole = "open",
        *,
        has_keys: bool = False,
        fits: Callable[[str], object] = lambda text: True,
    ) -> Json:
        """The draft, with a marker of its own for each blank. An unmarked request gets tracers.

        With `has_keys` it is a text with members in it, and a marker's place is the key before it. A probe
        takes a marker's place if the plan says so, and if the text then still `fits`.
        """
        if type(draft) is list:
            return [self.mark(item, place, loophole) for item in draft]
        if type(draft) is dict:
            return {
                self.mark(key, f"a key of {place}", loophole): self.mark(item, f"{place} /{key}", loophole)
                for key, item in draft.items()
            }
        if type(draft) is not str:
            return draft
        counts: Counter[str] = Counter()
        written, done = "", 0
        for words in _WORDS.finditer(draft):
            start, end = words.span()
            key = _KEY.search(draft[max(start - 200, 0) : start]) if has_keys else None
            name = f"/{key[1]}" if key and not _BLANK.search(key[1]) else place
            slot = f"{PROBE_IN}{_BLANK.sub('*', name)}" + f" ({counts[name] + 1})" * bool(counts[name])
            text, probe = (
                words[0],
                self._choose_probe(slot, loophole) if self.marked and start >= done else None,
            )
            markers = [derived.derive(self.site.key, f"{name} {counts[name] + n}") for n in (1, 2)]
            markers = markers[: len(_BLANK.findall(text))]
            counts[name] += len(markers)
            if start < done:  # a probe has taken its place too
                continue
            around = draft[max(start - _AROUND, 0) : start], draft[end : end + _AROUND]
            if probe and probe.is_plain and (opening := probe.text.partition(derived.BLANK)[0]):
                probe = None if opening in draft else probe  # a learnt value has built upon it
            if probe:
                wider = max(start - probe.before, done), end + probe.after
                text = escape_for(probe.text.replace(PORT, self._port), draft, start)
                if fits(draft[: wider[0]] + text + draft[wider[1] :]):
                    (start, end), markers = wider, markers[:1]
                else:
                    text, probe = words[0], None
            for marker in markers if self.marked else ():
                self.issued[marker] = Issued(marker, _BLANK.sub("*", name), loophole, slot, *around, probe)
            written += draft[done:start] + _fill(
                text, markers if self.marked else map(derived.as_tracer, markers)
            )
            done = end
        return written + draft[done:]

    def _choose_probe(self, slot: str, loophole: Loophole) -> Probe | None:
        if probe := read_probe(wanted := self._plan.get(slot, "")):
            self.decisions[slot] = Decision(slot, (NONE,), Option(wanted, "probe", True))
            return probe
        if self.dictionary.is_hooked or loophole != "open":
            return None
        taken = next((each for each in _BLIND if each.value == self._plan.get(EVERYWHERE)), NONE)
        self.decisions.setdefault(EVERYWHERE, Decision(EVERYWHERE, tuple(_BLIND), taken, self._under))
        return read_probe(taken.value)


def _fill(text: str, words: Iterable[str]) -> str:
    """Each blank keeps its case."""
    supply = cycle(words)

    def fill(blank: re.Match[str]) -> str:
        word = next(supply)
        return word.upper() if blank[0].isupper() else word.title() if blank[0].istitle() else word

    return _BLANK.sub(fill, text)
