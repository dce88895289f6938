"""A certificate authority that lives for one command. Its key is never written to a file."""

import ssl
from contextlib import suppress

import trustme


class Authority:
    def __init__(self) -> None:
        self._issuer = trustme.CA(organization_name="oneturn, for one run")
        self.certificate = self._issuer.cert_pem.bytes()
        self._contexts: dict[str, ssl.SSLContext] = {}

    def open_tunnel(self, host: str) -> "Tls":
        if host not in self._contexts:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.set_alpn_protocols(["http/1.1", "h2"])  # the first, if the client offers both
            context.num_tickets = 0  # a client that leaves them unread resets the connection
            with suppress(ValueError):  # it is no host's name, so the handshake will fail
                self._issuer.issue_cert(host).configure_cert(context)
            self._contexts[host] = context
        return Tls(self._contexts[host])


class Tls:
    """See `connection.Tunnel`."""

    def __init__(self, context: ssl.SSLContext) -> None:
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_side=True)
        self.agreed = False

    def decrypt(self, data: bytes) -> tuple[bytes, bool]:
        self._incoming.write(data)
        plain = bytearray()
        try:
            self._tls.do_handshake()
            self.agreed = bool(self._tls.selected_alpn_protocol())
            while piece := self._tls.read(2**16):
                plain += piece
        except ssl.SSLError as error:
            return bytes(plain), isinstance(error, ssl.SSLWantReadError)
        return bytes(plain), False

    def encrypt(self, data: bytes) -> bytes:
        with suppress(ssl.SSLError):  # the client has left
            if data:
                self._tls.write(data)
        return self._outgoing.read()
