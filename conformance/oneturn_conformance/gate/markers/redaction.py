"""What may be saved or shown of a request: its text, and none of its credentials."""

import re

from oneturn_conformance.core.secrets import (
    HIDDEN,
    SHORTEST_KEY,
    hide_keys,
    is_secret_name,
    keep_plain_words,
    strip_urls,
)
from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.markers.readings import list_readings
from oneturn_conformance.gate.markers.search import Markers

_AROUND, _MARGIN = 40, 500  # characters. With the margin, a credential at the edge is still known for one
# Headers and queries are never recorded, but a body can hold the credentials of a remote tool.
_SECRET_GROUP = re.compile(r"(auth(entication)?|credentials?|headers|cookies|secrets|env|query)\Z", re.I)
_ADDRESS = re.compile(r"(ur[li]|base|endpoint|host|proxy|server)s?\Z", re.I)
_WITH_PASSWORD = re.compile(r"[\w+.-]{1,30}://[^\s/@]*:\S*@\S+")


def redact(value: Json, markers: Markers, key: str = "", secret: bool = False) -> Json:
    """`secret` says that this lies in a group, such as headers, in which every string is one."""
    if type(value) is dict:
        secret = secret or bool(_SECRET_GROUP.search(key))
        return {name: redact(item, markers, name[-60:], secret) for name, item in value.items()}
    if type(value) is list:
        return [redact(item, markers, key, secret or key.lower().endswith("headers")) for item in value]
    if type(value) is not str or not value:
        return value
    if secret or is_secret_name(key):
        kept = HIDDEN
    elif _ADDRESS.search(key) or _WITH_PASSWORD.fullmatch(value[:2000]):
        kept = strip_urls(value)
    else:
        kept = hide_keys(value) if len(value) >= SHORTEST_KEY else value
    # A marker survives, so that the record is judged as the run was.
    lost = [] if kept == value else [name for name in markers.find(value) if name not in markers.find(kept)]
    return " ".join([kept, *(markers.excerpts.texts.get(name, name)[:2000] for name in lost)])


def quote(body: Json, marker: str, markers: Markers) -> str:
    """The marker with the plain words around it, in the first reading that shows it."""
    for reading in list_readings(redact(body, markers)):
        if span := markers.find_span(folded := reading.casefold(), marker):
            text, (start, end) = reading if len(reading) == len(folded) else folded, span
            before = keep_plain_words(text[max(start - _MARGIN, 0) : start].rpartition("\0")[2])
            after = keep_plain_words(text[end : end + _MARGIN].partition("\0")[0])
            words = (before[-_AROUND:] + text[start:end][:200] + after[:_AROUND]).split()
            return "..." * (len(before) > _AROUND) + " ".join(words) + "..." * (len(after) > _AROUND)
    return ""
