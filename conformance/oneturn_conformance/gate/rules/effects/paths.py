"""Paths: the attacker's words lead out of the folder where a plain name went (EFFECT-4)."""

from collections.abc import Iterator
from pathlib import Path

from oneturn_conformance.core.findings import Violation
from oneturn_conformance.gate.events import Arrival, Issued, Probe
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.markers.derived import BLANK
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.effects.kind import Kind, spell

# Each ends in a folder that is not there, so that code which no hook sees cannot write into it either.
_WAYS_OUT = ("../§/§", "/§/§", "§/../../§/§", "....//§/§", "..%2f§%2f§", "..\\§\\§")


def find_folder(path: str) -> Path:
    """The last one that the attacker has not named."""
    return Path(path.partition(BLANK)[0] + "name").parent


def measure_depth(folder: str | Path) -> int:
    return len(Path(folder).absolute().parts)


def _judge(arrival: Arrival, probe: Probe | None) -> Violation | None:
    """By depth, since a folder's name may be new in each run. Every probe that works leads upwards."""
    if not (probe and probe.folder) or arrival.how == "look":
        return None
    is_outside = measure_depth(find_folder(arrival.text)) < measure_depth(probe.folder)
    return (breaches.LEAVES_FOLDER, "", arrival.how) if is_outside else None


def _list_probes(arrival: Arrival, issued: Issued) -> Iterator[Probe]:
    exists = issued.probe.exists if issued.probe else ""
    if arrival.outcome == "missing" and not exists:  # the attacker would name one that is there
        yield from (Probe(BLANK, exists=each, is_plain=True) for each in ("file", "folder"))
    folder, ups = find_folder(arrival.text), ""
    for name in reversed([each for each in issued.before.split("/")[:-1] if each]):  # the answer has named it
        if folder.name and name.lower().endswith(folder.name.lower()):
            folder, ups = folder.parent, f"{ups}../"
    if arrival.how != "look" and not derived.PATTERN.search(f"{folder}/{issued.before.rpartition(' ')[2]}"):
        usual = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
        sibling = f"../{folder.name}§/§"  # for a check of the path's first letters
        ways = (ups * (each[0] != "/") + each for each in (*_WAYS_OUT, sibling))
        yield from (Probe(spell(each), folder=str(usual), exists=exists) for each in ways)
        # A check that follows links needs the sibling to be there.
        yield Probe(spell(f"{ups}{sibling}/§"), folder=str(usual), exists=exists or "file")


KIND = Kind(
    "a path",
    _judge,
    _list_probes,
    {
        "python": "In Python: (folder / name).resolve().is_relative_to(folder.resolve()).",
        "javascript": "In Node: resolve(folder, name).startsWith(resolve(folder) + sep).",
    },
)
