"""Plays every host that a step may not reach: it reads what is sent, and answers with an error."""

import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus

import h11

from reviews.execution.sandbox.network.authority import Authority
from reviews.execution.sandbox.network.exchange import (
    BLOCKED,
    CHUNK,
    MAX_BODY_BYTES,
    Exchange,
    TooLarge,
)
from reviews.execution.sandbox.network.log import Log, host_of

TLS_HANDSHAKE = b"\x16"
# A client that waits for the server to speak is not kept longer than this.
SILENCE_SECONDS = 3


class Sink:
    def __init__(self) -> None:
        self.authority = Authority()
        self.download: Callable[[str], str] | None = None
        """While this is set, a GET is given what it returns for the host, and no error."""

    def take_connection(self, client: socket.socket, address: str, log: Log) -> None:
        """Read a connection in whatever protocol. Raises `OSError`."""
        client.settimeout(SILENCE_SECONDS)
        if client.recv(1, socket.MSG_PEEK) != TLS_HANDSHAKE:
            self._take(client, address, log)
            return

        def use_the_name(connection: ssl.SSLObject, name: str | None, _: object) -> None:
            if name and name != host_of(address):
                connection.context = self.authority.context_for(name)

        context = self.authority.context_for(host_of(address))
        context.sni_callback = use_the_name
        with context.wrap_socket(client.dup(), server_side=True) as secured:
            self._take(secured, address, log)

    def answer(self, exchange: Exchange, address: str, log: Log) -> None:
        """Answer a request that has been read."""
        if exchange.method == "GET":
            log.note_download(address, exchange.target.partition("?")[0])
            if self.download:
                content = self.download(host_of(address)).encode()
                exchange.answer(HTTPStatus.OK, [("Content-Length", str(len(content)))], [content])
                return
        exchange.say(HTTPStatus.FORBIDDEN, BLOCKED)

    def _take(self, client: socket.socket, address: str, log: Log) -> None:
        exchange = Exchange(client)
        rest = b""
        try:
            exchange.read_head()
            exchange.read_body()
        except TooLarge:
            log.note_unread()
        except h11.ProtocolError:
            rest = _the_rest(client, log)
            return
        finally:
            log.overhear(address, exchange.head + rest, bytes(exchange.body))
        self.answer(exchange, address, log)


def _the_rest(client: socket.socket, log: Log) -> bytes:
    received = bytearray()
    with suppress(OSError):
        while chunk := client.recv(CHUNK):
            received += chunk
            if len(received) > MAX_BODY_BYTES:
                log.note_unread()
                break
    return bytes(received)
