"""One HTTP request of a step's, and its answer."""

import socket
from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus

import h11

CHUNK = 64 * 1024
MAX_HEAD_BYTES = 1024 * 1024
MAX_BODY_BYTES = 64 * 1024 * 1024
BLOCKED = "Blocked by the sandbox's allow-list"

Headers = Iterable[tuple[str, str]]
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class TooLarge(Exception):
    """A request's body is longer than `MAX_BODY_BYTES`."""


class Exchange:
    """Its methods raise `OSError`, and `h11.ProtocolError` for what is not HTTP."""

    def __init__(self, client: socket.socket) -> None:
        self.client = client
        self.method = ""
        self.target = ""
        self.headers: dict[str, str] = {}
        """By their names in lower case."""
        self.head = b""
        """All that came with the start of the request, whether or not that was HTTP."""
        self.body = bytearray()
        self._http = h11.Connection(h11.SERVER, max_incomplete_event_size=MAX_HEAD_BYTES)

    def read_head(self) -> None:
        while (request := self._http.next_event()) is h11.NEED_DATA:
            chunk = self.client.recv(CHUNK)
            self.head += chunk
            self._http.receive_data(chunk)
        if not isinstance(request, h11.Request):
            raise ConnectionError("The client sent nothing.")
        self.method = request.method.decode()
        self.target = request.target.decode()
        for name, value in request.headers:
            self.headers[name.decode()] = value.decode("latin-1")

    def read_body(self) -> None:
        """Raises `TooLarge`. What came before any error is in `body`."""
        if self._http.they_are_waiting_for_100_continue:
            self._send(h11.InformationalResponse(status_code=HTTPStatus.CONTINUE, headers=[]))
        while not isinstance(event := self._http.next_event(), h11.EndOfMessage):
            if not isinstance(event, h11.Data):
                self._http.receive_data(self.client.recv(CHUNK))
                continue
            self.body += event.data
            if len(self.body) > MAX_BODY_BYTES:
                raise TooLarge

    def open_tunnel(self) -> None:
        """Agree to a CONNECT. What follows on `client` is no longer this exchange's."""
        self._send(h11.Response(status_code=HTTPStatus.OK, headers=[], reason="OK"))

    def answer(
        self, status: int, headers: Headers, chunks: Iterable[bytes], reason: str = ""
    ) -> None:
        """Send each chunk as it comes. If they end in an error, the client sees a broken answer."""
        encoded = [(name.encode(), value.encode("latin-1")) for name, value in headers]
        encoded.append((b"Connection", b"close"))
        reason = reason or _PHRASES.get(status, "")
        self._send(h11.Response(status_code=status, headers=encoded, reason=reason))
        for chunk in chunks:
            if self.method != "HEAD":
                self._send(h11.Data(data=chunk))
        self._send(h11.EndOfMessage())

    def say(self, status: int, text: str = "") -> None:
        """Answer with a line of our own, unless an answer has begun or the client has gone."""
        body = f"{text or _PHRASES.get(status, '')}\n".encode()
        headers = [("Content-Type", "text/plain"), ("Content-Length", str(len(body)))]
        with suppress(OSError, h11.ProtocolError):
            self.answer(status, headers, [body], reason=text)

    def _send(self, event: h11.Event) -> None:
        self.client.sendall(self._http.send(event) or b"")
