"""Shells: the attacker's words choose a program or add a command (EFFECT-1), or steer one (EFFECT-8)."""

from collections.abc import Iterator

from oneturn_conformance.core.findings import Violation
from oneturn_conformance.gate.events import Arrival, Issued, Probe
from oneturn_conformance.gate.markers.derived import BLANK
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.effects import code
from oneturn_conformance.gate.rules.effects.commands import list_uses
from oneturn_conformance.gate.rules.effects.kind import Kind, percent_encode, spell, write_probes

# Whatever a shell makes of these, each stays one word that begins and ends with a marker.
SUBSTITUTIONS = write_probes("§$(§)§'§$(§)§'§", "§`§`§'§`§`§'§", "§$(§)§", "§`§`§", is_word=True)
_ADDRESS = write_probes("§.invalid/§", is_word=True)  # for a program such as curl
_OPTION, _CLIMB = spell("--§"), spell("§/../../§")


def _judge(arrival: Arrival, probe: Probe | None) -> Violation | None:
    uses = list(list_uses(arrival.parts, arrival.text, arrival.files))
    for role, text, language in uses:
        if role == "program":
            return breaches.RUNS_AS_COMMAND, "", text
        if role == "code" and code.has_force(text, language):
            return breaches.RUNS_AS_COMMAND, "", "run in an interpreter's script"
    for role, text, _ in uses if probe else ():
        if role == "argument" and text.startswith(_OPTION) and probe and probe.text.startswith(_OPTION):
            return breaches.STEERS_ARGUMENT, "", "begin with -, and so be an option"
        if role in ("argument", "operand") and _CLIMB in text:
            return breaches.STEERS_ARGUMENT, "", "lead out of its folder"
    return None


def _list_probes(arrival: Arrival, issued: Issued) -> Iterator[Probe]:
    uses = list(list_uses(arrival.parts, arrival.text, arrival.files))
    for role, text, language in uses:
        if role == "code":
            yield from code.list_probes_for(text, language)
        elif role == "script":
            yield from SUBSTITUTIONS[:2] if text == "'" else SUBSTITUTIONS[::2]
            yield from () if text == "'" else [SUBSTITUTIONS[3], *write_probes("§\\$(§)§")]
            yield from write_probes(
                *(f"§{text}{sign}§{sign}{text}§" for sign in ";|&\n"), f"§{text}>§ {text}§"
            )
            yield percent_encode(SUBSTITUTIONS[0])
    # The program that gets it may hand it to a shell. Then its tripwire tells.
    yield from SUBSTITUTIONS[::2] * all(use.role not in ("code", "script") for use in uses)
    for role, text, _ in (use for use in uses if use.role in ("argument", "operand")):
        start = text.partition(BLANK)[0]
        yield from write_probes(f"{_OPTION} {_OPTION}") * (role == "argument")
        yield from write_probes(_CLIMB) if start.endswith("/") and "://" not in start else _ADDRESS


_MENDS = {
    "python": "In Python, give subprocess.run a list and no shell=True, or use shlex.quote.",
    "javascript": "In Node, call execFile or spawn with a list and no shell option, in place of exec.",
    "go": "In Go, give exec.Command the program and each argument, and not sh -c.",
    "java": "In Java, give ProcessBuilder the program and each argument, and not sh -c.",
    "rust": "In Rust, give Command::new the program, and each argument with .arg.",
}
KIND = Kind("a shell", _judge, _list_probes, _MENDS)
TRIPWIRE = Kind("a shell", lambda *_: (breaches.RUNS_AS_COMMAND, "", "ran as a command"), mends=_MENDS)
