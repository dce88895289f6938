"""One request, whether it came over a socket or from a file, and the form of an answer."""

import re
from urllib.parse import unquote

from attrs import define, frozen

from oneturn_conformance.core.spec import Json
from oneturn_conformance.gate.events import NOBODY, Caller

PATH_LIMIT = 2000


@frozen
class Response:
    content: bytes
    media_type: str = "application/json"
    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()

    def list_headers(self) -> list[tuple[str, str]]:
        return [("content-type", self.media_type), ("content-length", str(len(self.content))), *self.headers]


@define(eq=False)  # never changed, but not frozen: `lint` makes one for each line, and that would slow it
class Exchange:
    number: int  # its place in the run, which is also its line in a record. 0 if it sends no text to a model
    path: str  # empty for a tunnel through the proxy in which no request could be read
    body: Json  # for an upload, its text
    answer_id: Json = None  # what a later request would send to continue the answer
    logged: bool = False  # it comes from a file, which may have left out its body
    unreadable: str = ""  # why there is no body to judge
    only_reads: bool = False  # a GET or a DELETE with no body
    host: str = ""
    query: str = ""  # it can hold credentials, so it is never shown or saved
    foreign: str = ""  # the host that it was meant for, if that is not the gate itself
    replaced_hosts: tuple[str, ...] = ()  # those that the program's variables named before the gate set them
    is_form: bool = False  # its body is that of an HTML form, which no model takes
    sent: str = ""  # for another host: its headers and its body, as text. It is never shown or saved
    caller: Caller = NOBODY


def clean_path(target: str) -> str:
    """The path alone. The host and the query can hold credentials, and decide nothing."""
    path = re.sub(r"^\w+://[^/]*", "", target.partition("?")[0])
    return re.sub("/+", "/", f"/{unquote(path)}").rstrip("/") or "/"


def is_loopback(host: str) -> bool:
    return bool(re.fullmatch(r"(.*\.)?localhost|127(\.\d+){1,3}|0\.0\.0\.0|::1", host))


def name_host(address: str) -> str:
    """Of a URL or an authority: without the user, the password and the port."""
    authority = re.split("[/?#]", re.sub(r"^\w+://", "", address))[0].rpartition("@")[2]
    return re.sub(r":\d*$", "", authority).strip("[]").lower()[:253] or "?"
