"""What makes a JVM use the gate as its proxy. It reads neither the usual variables nor their certificates."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_PASSWORD = "changeit"  # the JVM's usual one. The store holds nothing secret


def write_trust_store(bundle: Path) -> Path:
    """The certificates of a PEM file, in the JVM's format."""
    from cryptography import x509  # slow to load
    from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, pkcs12

    trusted: list[pkcs12.PKCS12Certificate] = []
    for block in re.findall(
        rb"(?s)-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", bundle.read_bytes()
    ):
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # some old roots are malformed
            name = f"root-{len(trusted)}".encode()
            trusted.append(pkcs12.PKCS12Certificate(x509.load_pem_x509_certificate(block), name))
    path = bundle.with_suffix(".p12")
    path.write_bytes(pkcs12.serialize_java_truststore(trusted, BestAvailableEncryption(_PASSWORD.encode())))
    return path


def write_options(port: int, allowed: Sequence[str], trust_store: Path) -> str:
    direct = ["localhost", "127.*", "[::1]", "0.0.0.0", *allowed, *(f"*.{host}" for host in allowed)]
    properties = {
        **dict.fromkeys(("http.proxyHost", "https.proxyHost"), "127.0.0.1"),
        **dict.fromkeys(("http.proxyPort", "https.proxyPort"), port),
        "http.nonProxyHosts": "|".join(direct),
        "javax.net.ssl.trustStore": f'"{trust_store}"',
        "javax.net.ssl.trustStoreType": "PKCS12",
        "javax.net.ssl.trustStorePassword": _PASSWORD,
    }
    return " ".join(f"-D{name}={value}" for name, value in properties.items())
