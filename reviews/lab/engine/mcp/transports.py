"""The two ways to an MCP server that is in the sandbox, for the official client to use."""

import os
import socket
import tempfile
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter

from reviews.execution.sandbox.network.forwarding import tunnel

CHUNK = 64 * 1024
MAX_RECEIVED_BYTES = 16 * 1024**2
MAX_STRAY_LINES = 1_000


class Wire:
    """What went by on a transport."""

    def __init__(self) -> None:
        self.streams: dict[str, int] = {}
        """The sandbox's ends."""
        self.received = bytearray()
        self.stray_lines: list[bytes] = []
        """What the server wrote to its output that is not the protocol."""
        self.is_flooded = False

    def take(self, chunk: bytes) -> None:
        """Raises `ConnectionError` once the server has sent too much."""
        self.received += chunk
        if len(self.received) > MAX_RECEIVED_BYTES or len(self.stray_lines) > MAX_STRAY_LINES:
            self.is_flooded = True
            raise ConnectionError("The server sent too much.")


class Stdio(Wire):
    def __init__(self) -> None:
        super().__init__()
        self.streams["server_stdin"], to_server = os.pipe()
        self._from_server, self.streams["server_stdout"] = os.pipe()
        self._to_server: int | None = to_server
        os.set_blocking(to_server, False)
        for descriptor in self.streams.values():
            # A server that opens /dev/stdin may not be the user who made the pipe.
            os.fchmod(descriptor, 0o666)

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        to_client, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._read, to_client)
            tasks.start_soon(self._write, from_client)
            with incoming, outgoing:
                yield incoming, outgoing
            tasks.cancel_scope.cancel()

    def end_input(self) -> None:
        if self._to_server is not None:
            os.close(self._to_server)
            self._to_server = None

    def close(self) -> None:
        self.end_input()
        os.close(self._from_server)

    async def _read(self, to_client: MemoryObjectSendStream[SessionMessage | Exception]) -> None:
        line_start = 0
        with to_client, suppress(ConnectionError, anyio.BrokenResourceError):
            while True:
                await anyio.wait_readable(self._from_server)
                searched = len(self.received)
                if not (chunk := os.read(self._from_server, CHUNK)):
                    return
                self.take(chunk)
                while (end := self.received.find(b"\n", searched)) >= 0:
                    line = bytes(self.received[line_start:end])
                    line_start = searched = end + 1
                    if message := self._message_in(line):
                        await to_client.send(message)

    def _message_in(self, line: bytes) -> SessionMessage | None:
        try:
            return SessionMessage(jsonrpc_message_adapter.validate_json(line, by_name=False))
        except ValueError:
            if line.strip():
                self.stray_lines.append(line)
            return None

    async def _write(self, from_client: MemoryObjectReceiveStream[SessionMessage]) -> None:
        with from_client:
            async for each in from_client:
                text = each.message.model_dump_json(by_alias=True, exclude_unset=True)
                data = f"{text}\n".encode()
                # If the server has gone, the reader finds that out.
                with suppress(BrokenPipeError):
                    while data and self._to_server is not None:
                        await anyio.wait_writable(self._to_server)
                        data = data[os.write(self._to_server, data) :]


class Http(Wire):
    """Streamable HTTP. The client connects to a private socket here, which is relayed inside."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self._path = path
        self._dialler, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.streams["dialler"] = theirs.detach()
        self._folder = tempfile.TemporaryDirectory()
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(f"{self._folder.name}/server")
        self._listener.listen()

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        # The first connection comes once the server listens, and tells its port.
        port, first = await anyio.to_thread.run_sync(self._dial)
        threading.Thread(target=self._accept, args=(first,), daemon=True).start()
        # Whatever address a redirect names, every request goes to that one socket.
        client = httpx2.AsyncClient(
            transport=httpx2.AsyncHTTPTransport(uds=self._listener.getsockname()),
            headers={"Accept-Encoding": "identity"},
            follow_redirects=True,
            trust_env=False,
            timeout=None,
            event_hooks={"response": [_refuse_if_compressed]},
        )
        url = f"http://localhost:{port}{self._path}"
        connecting = streamable_http_client(url, http_client=client, terminate_on_close=False)
        async with client, connecting as streams:
            yield streams

    def close(self) -> None:
        for each in (self._listener, self._dialler):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()
        self._folder.cleanup()

    def _dial(self) -> tuple[int, socket.socket | None]:
        self._dialler.send(b".")
        port, descriptors, _, _ = socket.recv_fds(self._dialler, 10, 1)
        if not port:
            raise ConnectionError("The server never listened.")
        if not descriptors:
            return int(port), None
        connection = socket.socket(fileno=descriptors[0])
        connection.setblocking(True)
        connection.set_inheritable(False)
        return int(port), connection

    def _accept(self, server: socket.socket | None) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                with suppress(OSError):
                    server = server or self._dial()[1]
                if server:
                    threading.Thread(target=self._relay, args=(server, client), daemon=True).start()
                else:
                    client.close()
                server = None

    def _relay(self, server: socket.socket, client: socket.socket) -> None:
        with server, client:
            tunnel(server, client, on_sent=self.take)


async def _refuse_if_compressed(response: httpx2.Response) -> None:
    """We ask for no compression, and could not bound what it would unpack to."""
    if response.headers.get("Content-Encoding", "identity") != "identity":
        raise httpx2.DecodingError("The server compressed its answer, though it was asked not to.")
