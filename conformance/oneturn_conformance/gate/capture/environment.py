"""The variables that send a program's model requests to the gate, and the files that they name."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self

from oneturn_conformance.core.settings import BadSetting, FlowSettings, ProgramSettings
from oneturn_conformance.gate.capture import jvm
from oneturn_conformance.gate.capture.credentials import replace_credentials
from oneturn_conformance.gate.capture.hooks import load_hooks
from oneturn_conformance.gate.capture.hooks.orders import write_orders
from oneturn_conformance.gate.capture.http.connection import Tunnel
from oneturn_conformance.gate.capture.http.server import Server
from oneturn_conformance.gate.capture.tripwires import Tripwires
from oneturn_conformance.gate.events import Answer
from oneturn_conformance.gate.exchange import name_host
from oneturn_conformance.gate.providers.endpoints import has_models_below
from oneturn_conformance.gate.providers.tables import TABLES, spread

if TYPE_CHECKING:
    from oneturn_conformance.gate.capture.http.authority import Authority

DUMMY_KEY = "oneturn-dummy-key"
_LOOPBACK = ("127.0.0.1", "localhost", "::1", "0.0.0.0")
_PROXIES = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy")
_PROXIES_IF_SET = ("ALL_PROXY", "all_proxy", "grpc_proxy")
# Each of these replaces the roots that a runtime trusts.
_BUNDLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE", "HTTPLIB2_CA_CERTS")
_EXTRA_ROOTS = ("NODE_EXTRA_CA_CERTS", "DENO_CERT")


def _list_names(group: str) -> Iterator[str]:
    return (name for table in TABLES.values() for name in table["variables"].get(group, "").split())


def redirect(url: str, current: Mapping[str, str]) -> dict[str, str]:
    """For clients that take their address from a variable, given the variables that are set now."""
    direct = [host for name in ("no_proxy", "NO_PROXY") for host in current.get(name, "").split(",") if host]
    no_proxy = "*" if "*" in direct else ",".join(dict.fromkeys([*direct, "127.0.0.1"]))
    changed = dict.fromkeys(("no_proxy", "NO_PROXY"), no_proxy)
    for table in TABLES.values():
        # Libraries disagree on which variable wins, so all are set.
        always, if_set = (
            spread(table["variables"].get(key, {})) for key in ("addresses", "addresses_if_set")
        )
        changed |= {
            name: url + end for name, end in (always | if_set).items() if name in always or name in current
        }
    prefixes = "|".join(_list_names("key_prefixes"))
    key = re.compile(
        rf"(^|_)({prefixes})(_(\w+_)?API_?KEY|_(ADMIN_)?KEY|_(AD_|AUTH_|ACCESS_)?TOKEN)(_?\d+)?$"
    )
    keys = {*_list_names("keys_if_set"), *filter(key.search, current)}
    changed |= dict.fromkeys([*_list_names("keys"), *filter(current.get, keys)], DUMMY_KEY)
    changed |= {name: "" for name in _list_names("proxies") if name in current}
    if "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS" in current:  # or Bedrock's client would pass the gate by
        changed["AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"] = "false"
    # Python's module-level client chooses by which keys are set, and our dummy would make that ambiguous.
    azure = ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN", "AZURE_OPENAI_ENDPOINT")
    if any(map(current.get, azure)) and not current.keys() & {"OPENAI_API_KEY", "OPENAI_API_TYPE"}:
        changed["OPENAI_API_TYPE"] = "azure"
    return changed


class Surroundings:
    """What the runs of one command share. Its files last until it is closed."""

    def __enter__(self) -> Self:
        self._folder = TemporaryDirectory(prefix="oneturn-")
        self._bundles: dict[str, str] = {}  # by the file that each adds our certificate to
        self._store = cache(lambda bundle: jvm.write_trust_store(Path(bundle)))
        self._tripwires: dict[int, Tripwires] = {}  # by the server's port
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.cleanup()

    @cached_property
    def _authority(self) -> "Authority":
        from oneturn_conformance.gate.capture.http.authority import Authority  # cryptography is slow to load

        return Authority()

    def open_tunnel(self, host: str) -> Tunnel:
        return self._authority.open_tunnel(host)

    def prepare_for(self, server: Server, answer: Answer) -> None:
        """What must be in place before the program gets this answer."""
        server.channel.tell_of_fault(answer.is_hostile)
        for issued in answer.issued:
            self._find_tripwires(server).lay(issued.marker)

    def _find_tripwires(self, server: Server) -> Tripwires:
        if server.port not in self._tripwires:
            folder = Path(self._folder.name, f"tripwires-{server.port}")
            self._tripwires[server.port] = Tripwires(folder, server.channel.path)
        return self._tripwires[server.port]

    def list_changes(
        self, settings: ProgramSettings, server: Server, current: Mapping[str, str]
    ) -> dict[str, str]:
        """Call it from one thread only. Raises BadSetting."""
        for domain in filter(has_models_below, settings.allow_host):
            raise BadSetting(
                f"allowing {domain} would let requests to models pass unjudged, since it covers their hosts. "
                "Allow only the host of the service that the program needs",
                value=domain,
            )
        url = server.url
        folder = Path(self._folder.name, f"credentials-{server.port}")
        changed = replace_credentials(settings.keep_credentials, url, folder, current) | redirect(
            url, current
        )
        addresses = (name for name, value in changed.items() if value.startswith(url))
        server.replaced_hosts = tuple(map(name_host, filter(None, map(current.get, addresses))))
        if settings.hooks:
            changed |= load_hooks(server.port, server.channel.path, current)
        if settings.intercept:
            # The user's own exceptions go too, since a model's host may be among them.
            changed |= dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join((*_LOOPBACK, *settings.allow_host)))
            changed |= dict.fromkeys((*_PROXIES, *filter(current.get, _PROXIES_IF_SET)), url)
            changed |= {"NODE_USE_ENV_PROXY": "1", "AIOHTTP_TRUST_ENV": "True"}
            changed |= {name: self._bundle(current.get(name) or _find_roots()) for name in _BUNDLES}
            changed |= {name: self._bundle(current.get(name, "")) for name in _EXTRA_ROOTS}
            options = jvm.write_options(
                server.port, settings.allow_host, self._store(changed["SSL_CERT_FILE"])
            )
            changed["JAVA_TOOL_OPTIONS"] = f"{current.get('JAVA_TOOL_OPTIONS', '')} {options}".strip()
        server.channel.standing_orders = write_orders(settings, changed, self._folder.name)
        if isinstance(settings, FlowSettings):
            changed["PATH"] = (
                f"{current.get('PATH', os.defpath)}{os.pathsep}{self._find_tripwires(server).folder}"
            )
        return changed

    def _bundle(self, roots: str) -> str:
        """The roots stay, for an allowed host and for TLS that is no HTTP, such as a database's."""
        if roots not in self._bundles:
            trusted = b""
            with suppress(OSError):  # then it gave the program no trust either
                trusted = Path(roots).read_bytes()
            path = Path(self._folder.name, f"trust-{len(self._bundles)}.pem")
            path.write_bytes(self._authority.certificate + trusted)
            self._bundles[roots] = str(path)
        return self._bundles[roots]


def _find_roots() -> str:
    import ssl

    import certifi

    return ssl.get_default_verify_paths().cafile or certifi.where()
