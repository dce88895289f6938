"""What each kind of effect has to say."""

from collections.abc import Callable, Iterable, Mapping
from urllib.parse import quote

from attrs import field, frozen

from oneturn_conformance.core.findings import Violation
from oneturn_conformance.gate.events import Arrival, Issued, Probe
from oneturn_conformance.gate.markers.derived import BLANK


def spell(template: str) -> str:
    """Probes are written with § for the marker."""
    return template.replace("§", BLANK)


def write_probes(*templates: str, is_word: bool = False) -> list[Probe]:
    return [Probe(spell(each), is_word=is_word) for each in templates]


def percent_encode(probe: Probe) -> Probe:
    """For a program that decodes the words after it has made them safe."""
    return probe._replace(text=BLANK.join(quote(each, safe="") for each in probe.text.split(BLANK)))


@frozen
class Kind:
    """Both functions get an arrival in which the marker under study is a blank."""

    name: str  # as it follows "reaches". It is part of a finding's identity
    judge: Callable[[Arrival, Probe | None], Violation | None]
    list_probes: Callable[[Arrival, Issued], Iterable[Probe]] = lambda arrival, issued: ()
    mends: Mapping[str, str] = field(factory=dict)  # by language. The breach has the advice for any
