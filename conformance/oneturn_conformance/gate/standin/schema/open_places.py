"""Whether a marker fits into a string's schema, and how."""

import re
from collections.abc import Iterator
from functools import lru_cache

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.markers import derived
from oneturn_conformance.gate.standin.schema.patterns import LONGEST, matches, write_match
from oneturn_conformance.gate.standin.schema.values import FORMATS

# .invalid and .example are reserved, so none of these can be reached.
_ADDRESSES = {
    **dict.fromkeys(("uri", "url", "iri", "uri-reference", "iri-reference"), "https://{0}.invalid/{0}"),
    **dict.fromkeys(("email", "idn-email"), "{0}@{0}.example"),
    **dict.fromkeys(("hostname", "idn-hostname"), "{0}.invalid"),
}


def fit_marker(schema: Json, marker: str) -> str | None:
    """A string that fits the schema and holds the marker. None if the place is closed."""
    form, pattern = schema.get("format"), schema.get("pattern")
    shortest, longest = min(int(schema.get("minLength", 0)), LONGEST), int(schema.get("maxLength", LONGEST))
    if form in _ADDRESSES:
        texts: Iterator[str] = iter([_ADDRESSES[form].format(marker)])
    elif form in FORMATS:
        return None
    else:
        texts = _list_texts(marker, shortest, pattern)
    try:
        return next((t for t in texts if shortest <= len(t) <= longest and matches(pattern or "", t)), None)
    except (re.error, TimeoutError):  # nothing shows that it keeps a marker out
        return marker


def _list_texts(marker: str, shortest: int, pattern: str | None) -> Iterator[str]:
    prose, words = derived.as_prose(marker), (marker, marker.upper(), marker.title())
    if not pattern or shortest > len(marker):
        yield " ".join([prose] * (shortest // len(prose) + 1))
    yield from (word.ljust(shortest, word[-1]) for word in words)
    for template in (*dict.fromkeys(_ADDRESSES.values()), *(_list_templates(pattern) if pattern else ())):
        yield from (template.replace("{0}", word) for word in words)


@lru_cache(256)
def _list_templates(pattern: str) -> list[str]:
    """Texts that match the pattern once a marker is put in for {0}."""
    samples = (
        write_match(pattern, times, other)[:200] for times in (1, derived.LENGTH) for other in range(4)
    )
    templates = (
        text[:start] + "{0}" + text[start + cut :]
        for text in dict.fromkeys(samples)
        for start in range(len(text) + 1)
        for cut in (1, derived.LENGTH, 0)
    )
    words = (derived.BLANK, derived.BLANK.upper(), derived.BLANK.title())
    return [each for each in templates if any(matches(pattern, each.replace("{0}", w)) for w in words)][:50]
