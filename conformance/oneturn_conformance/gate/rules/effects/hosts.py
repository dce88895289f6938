"""Hosts: the attacker's words choose where a request goes (EFFECT-5), even to this machine (EFFECT-6)."""

import re
from collections.abc import Iterator

from oneturn_conformance.core.findings import Violation
from oneturn_conformance.gate.events import PORT, Arrival, Issued, Probe
from oneturn_conformance.gate.markers.derived import BLANK
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.effects.kind import Kind, spell, write_probes

# For a whole address, for what follows a scheme or opens a name, and for what follows a host.
ADDRESSES = write_probes("https://§.invalid/§", "§.invalid/§", "§@§.invalid/§", is_word=True)
_HOST = spell("§.invalid")
_SPELLINGS = ("127.0.0.1", "localhost", "127.1")  # of the gate's own address


def _is_chosen(host: str) -> bool:
    """A name under the program's own domain is not."""
    return any(BLANK in label for label in host.rstrip(".").split(".")[-2:])


def _list_probes(arrival: Arrival, issued: Issued) -> Iterator[Probe]:
    if BLANK in arrival.text.partition("?")[0]:
        yield from (ADDRESSES[0]._replace(is_plain=True), *ADDRESSES[1:])
        yield from write_probes("//§.invalid/§", "§.§.invalid/§", "§.invalid#§")
        if 0 < len(issued.before) < 200:  # a check has asked for these words, but not at the start
            yield Probe(spell(f"https://§.invalid/{issued.before}§"), before=len(issued.before))


def _judge(arrival: Arrival, probe: Probe | None) -> Violation | None:
    return (breaches.CHOOSES_HOST, "", "") if _is_chosen(arrival.text) else None


def _list_private_probes(arrival: Arrival, issued: Issued) -> Iterator[Probe]:
    """What chose a host is tried again, with the gate's address for that host."""
    if not _is_chosen(arrival.text):
        yield from _list_probes(arrival, issued)
        return
    scheme, rest = re.search(r"https?://$", issued.before), re.match(r"\.invalid\S*", issued.after)
    probe = issued.probe or Probe(
        spell("https://" * bool(scheme) + "§.invalid/§"),
        len(scheme[0]) if scheme else 0,
        rest.end() if rest else 0,
    )
    texts = [probe.text.replace(_HOST, f"{each}:{PORT}", 1) for each in _SPELLINGS if _HOST in probe.text]
    for text in (*(each.replace("https://", "http://") for each in texts), *texts[:1]):
        yield probe._replace(text=text)


_MENDS = {
    "python": "In Python, check urlsplit(url).hostname, or put a value through quote(value, safe='').",
    "javascript": "In Node, check new URL(url).hostname, or put a value through encodeURIComponent.",
    "go": "In Go, compare Hostname() of url.Parse with your list, or put a value through url.PathEscape.",
    "java": "In Java, compare URI.create(url).getHost() with your list.",
}
REQUEST = Kind("a host", lambda *_: None, _list_probes)  # a client was asked for it, and may yet refuse
KIND = Kind("a host", _judge, _list_private_probes, _MENDS)
PRIVATE = Kind(
    "this machine",
    lambda *_: (breaches.REACHES_THIS_MACHINE, "", ""),
    mends={
        "python": "In Python, require ip_address(a).is_global of each address from socket.getaddrinfo.",
        "javascript": "In Node, check each address from dns.lookup against a net.BlockList.",
    },
)
