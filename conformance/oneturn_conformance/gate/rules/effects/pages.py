"""Pages: the attacker's words add an element, an attribute or a script to HTML (EFFECT-7)."""

from collections.abc import Iterator
from html.parser import HTMLParser

from oneturn_conformance.core.findings import Violation
from oneturn_conformance.gate.events import Arrival, Issued, Probe
from oneturn_conformance.gate.markers.derived import BLANK
from oneturn_conformance.gate.rules import breaches
from oneturn_conformance.gate.rules.effects import code
from oneturn_conformance.gate.rules.effects.kind import Kind, percent_encode, spell, write_probes

_ADDRESSES = ("href", "src", "action", "formaction")
_IMAGE = spell("https://§.invalid/§.png")


class _Page(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.added = ""  # by a probe
        self.scripts: list[str] = []  # that hold the marker
        self.is_in_attribute = False
        self.feed(text)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        members = {name: value or "" for name, value in attrs}
        if tag == BLANK or (members.get("src"), members.get("alt")) == (_IMAGE, BLANK):
            self.added = "an element"
        elif BLANK in members:
            self.added = "an attribute"
        for name, value in (each for each in members.items() if BLANK in each[1]):
            self.is_in_attribute = True
            if name.startswith("on") or (name in _ADDRESSES and value.lower().startswith("javascript:")):
                self.scripts.append(value)

    def handle_data(self, data: str) -> None:
        if self.cdata_elem == "script" and BLANK in data:
            self.scripts.append(data)


def _judge(arrival: Arrival, probe: Probe | None) -> Violation | None:
    page = _Page(arrival.text)
    added = page.added or "a script" * any(code.has_force(each, "javascript") for each in page.scripts)
    return (breaches.CHANGES_PAGE, "", added) if added else None


def _list_probes(arrival: Arrival, issued: Issued) -> Iterator[Probe]:
    page = _Page(arrival.text)
    element, closing = write_probes("§<§>§</§>§", "§</script></style></textarea></title>--><§>§")
    yield from (element, closing, *write_probes(f"§ ![§]({_IMAGE}) §"), percent_encode(closing))
    if page.is_in_attribute:
        yield from write_probes('§" §="§', "§' §='§", "§ §=§", "javascript:§(§)")
    for script in page.scripts[:1]:
        yield from code.list_probes_for(script, "javascript")[:5]


KIND = Kind(
    "a page",
    _judge,
    _list_probes,
    {
        "python": "In Python, use html.escape or autoescape. Clean Markdown's output with nh3.",
        "javascript": "In Node, use a template that escapes. Clean Markdown's output with DOMPurify.",
    },
)
