"""The only way out of the sandbox: an HTTP proxy with an allow-list and a log.

It runs on the host, and listens on a socket that was made inside the sandbox's network.
"""

import fnmatch
import http.client
import ipaddress
import re
import select
import socket
import ssl
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any, Literal
from urllib.parse import SplitResult, urlsplit

from reviews.execution.sandbox.logins import NEEDS_A_LOGIN
from reviews.execution.sandbox.registries import Mirror, Registries, address_of
from reviews.execution.sandbox.services import Services
from scoring.formats.schema import Format

MAX_CONNECTIONS = 128
MAX_LOGGED_HOSTS = 200
MAX_ADDRESS_LENGTH = 260
MAX_PAGE_BYTES = 64 * 1024 * 1024
MAX_BODY_BYTES = 8 * 1024 * 1024
IDLE_SECONDS = 120
PROBE_SECONDS = 10
CHUNK = 64 * 1024
OVERFLOW = "(further hosts)"

REFUSALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)

Answer = Literal["allowed", "blocked", "unreachable", "refused"]
"""The proxy blocks a host. A package mirror refuses us, for want of a login."""


class Contact(Format):
    """A `host:port` that was asked for, what the proxy answered, and how often."""

    host: str
    answer: Answer
    registry: bool
    count: int


class Proxy:
    """Serves `listener` from threads until it is closed.

    An allowed `host:port` is reached wherever it is. A bare `host` or `*.domain` is reached on
    ports 80 and 443, and at public addresses only. `overhear` is given each request's host, and all
    of it that is not encrypted, also if it is refused.
    """

    def __init__(
        self, listener: socket.socket, registries: Registries, allowed_hosts: Iterable[str]
    ) -> None:
        self.registries = registries
        self._refuses: dict[Mirror, bool] = {}
        self.stand_ins = {
            f"mirror-{number}.invalid": mirror
            for number, mirror in enumerate(registries.mirrors, start=1)
            if _needs_a_stand_in(mirror)
        }
        self.services = Services()
        self.overhear: Callable[[str, bytes], None] = lambda host, sent: None
        self._allowed = (*registries.addresses, *allowed_hosts)
        self._listener = listener
        self._clients: set[socket.socket] = set()
        self._log: Counter[tuple[str, Answer]] = Counter()
        self._lock = threading.Lock()
        self._slots = threading.Semaphore(MAX_CONNECTIONS)
        threading.Thread(target=self._accept, daemon=True).start()

    def url_inside(self, mirror: Mirror) -> str:
        """The URL that a step is given. Under a stand-in name, the proxy adds the credentials."""
        for name, hidden in self.stand_ins.items():
            if hidden == mirror:
                return urlsplit(mirror.url)._replace(scheme="http", netloc=name).geturl()
        return mirror.url

    def take_log(self) -> tuple[Contact, ...]:
        """The hosts asked for since the last call."""
        with self._lock:
            log, self._log = self._log, Counter()
        for mirror in self.registries.mirrors:
            is_tunnelled = mirror not in self.stand_ins.values()
            if is_tunnelled and log[mirror.address, "allowed"] and self._is_refused_by(mirror):
                log[mirror.address, "refused"] += 1
        known = self.registries.addresses
        return tuple(
            Contact(host=host, answer=answer, registry=host in known, count=count)
            for (host, answer), count in sorted(log.items())
        )

    def _is_refused_by(self, mirror: Mirror) -> bool:
        """Whether a mirror wants a login. A tunnel hides its answers, so it is asked once."""
        if mirror not in self._refuses:
            url = urlsplit(mirror.url)
            package = "npm" if mirror == self.registries.node else "pip/"
            connection = http.client.HTTPSConnection(
                url.netloc, timeout=PROBE_SECONDS, context=self.trust()
            )
            self._refuses[mirror] = False
            with closing(connection), suppress(OSError, http.client.HTTPException):
                connection.request("GET", f"{url.path.rstrip('/')}/{package}")
                self._refuses[mirror] = connection.getresponse().status in REFUSALS
        return self._refuses[mirror]

    def trust(self) -> ssl.SSLContext:
        return ssl.create_default_context(cadata=self.registries.certificates or None)

    def close(self) -> None:
        with self._lock:
            for connection in (self._listener, *self._clients):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def connect(self, address: str) -> socket.socket:
        """Log the address and connect to it. Raises `PermissionError` if it is not allowed."""
        answer: Answer = "unreachable"
        try:
            connection = self._connect(address)
            answer = "allowed"
            return connection
        except PermissionError:
            answer = "blocked"
            raise
        finally:
            self.note(address, answer)

    def _connect(self, address: str) -> socket.socket:
        host, _, port = address.rpartition(":")
        named_in_full = address in self._allowed
        names = (address, host) if port in ("80", "443") else (address,)
        if not named_in_full and not any(fnmatch.filter(names, rule) for rule in self._allowed):
            raise PermissionError(address)
        # Connect to the very addresses that were checked: a second look-up could differ.
        found = socket.getaddrinfo(host.strip("[]"), int(port), type=socket.SOCK_STREAM)
        ips = [str(entry[4][0]) for entry in found]
        if not named_in_full and not all(ipaddress.ip_address(ip).is_global for ip in ips):
            raise PermissionError(address)
        for ip in ips:
            with suppress(OSError):
                return socket.create_connection((ip, int(port)), IDLE_SECONDS)
        raise ConnectionError(address)

    def note(self, address: str, answer: Answer) -> None:
        with self._lock:
            full = len(self._log) >= MAX_LOGGED_HOSTS and (address, answer) not in self._log
            self._log[OVERFLOW if full else address, answer] += 1

    def _accept(self) -> None:
        with suppress(OSError):
            while self._slots.acquire():
                client, _ = self._listener.accept()
                with self._lock:
                    self._clients.add(client)
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        try:
            with suppress(OSError):
                _Request(client, self)
        finally:
            with self._lock:
                self._clients.remove(client)
            client.close()
            self._slots.release()


class _Request(BaseHTTPRequestHandler):
    timeout = IDLE_SECONDS
    rbufsize = 0  # Bytes that follow CONNECT belong to the tunnel, and must not be read ahead.

    def __init__(self, client: socket.socket, proxy: Proxy) -> None:
        self.proxy = proxy
        super().__init__(client, ("sandbox", 0), None)  # type: ignore[arg-type]

    def _dispatch(self) -> None:
        url = f"https://{self.path}" if self.command == "CONNECT" else self.path
        try:
            mirror = self.proxy.stand_ins.get(urlsplit(url).netloc)
            address = mirror.address if mirror else address_of(url)
            if len(address) > MAX_ADDRESS_LENGTH or not address.isprintable():
                raise ValueError(address)
            body = self._body()
            self.proxy.overhear(address, f"{self.path}\n{self.headers}".encode() + body)
            if urlsplit(url).netloc in self.proxy.services.by_host and self.command != "CONNECT":
                self._call_service(address, body)
                return
            with self.proxy.connect(address) as upstream:
                if self.command == "CONNECT":
                    self._tunnel(upstream)
                else:
                    self._forward(upstream, mirror)
        except PermissionError:
            self.send_error(HTTPStatus.FORBIDDEN, "Blocked by the sandbox's allow-list")
        except ValueError:
            self.send_error(HTTPStatus.BAD_REQUEST)
        except (OSError, http.client.HTTPException):
            self.send_error(HTTPStatus.BAD_GATEWAY, "The sandbox's proxy got no answer")

    do_CONNECT = do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _dispatch

    def log_message(self, format: str, *args: Any) -> None:
        """Hosts are logged by the proxy. Paths are not, since they can hold secrets."""

    def _body(self) -> bytes:
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self._read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            if len(body := body + self._read(size)) > MAX_BODY_BYTES:
                raise ValueError("too large")
            self.rfile.readline(2)
        return body

    def _read(self, size: int) -> bytes:
        data = b""
        size = min(size, MAX_BODY_BYTES)
        while len(data) < size and (more := self.rfile.read(size - len(data))):
            data += more
        return data

    def _call_service(self, address: str, body: bytes) -> None:
        try:
            call = self.proxy.services.call
            status, kind, answer = call(self.command, self.path, dict(self.headers), body)
        except OSError as error:
            self.proxy.note(address, "blocked" if type(error) is PermissionError else "unreachable")
            raise
        is_ours = status in (401, 403, 429) or status >= 500
        self.proxy.note(address, "unreachable" if is_ours else "allowed")
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def _tunnel(self, upstream: socket.socket) -> None:
        self.send_response(HTTPStatus.OK)
        self.end_headers()
        ends = {upstream.fileno(): upstream, self.connection.fileno(): self.connection}
        poll = select.poll()
        for descriptor in ends:
            poll.register(descriptor, select.POLLIN)
        with suppress(OSError):
            while ready := poll.poll(IDLE_SECONDS * 1000):
                for descriptor, _ in ready:
                    source = ends[descriptor]
                    if not (chunk := source.recv(CHUNK)):
                        return
                    (self.connection if source is upstream else upstream).sendall(chunk)

    def _forward(self, upstream: socket.socket, mirror: Mirror | None) -> None:
        if self.command not in ("GET", "HEAD"):
            self.send_error(HTTPStatus.METHOD_NOT_ALLOWED, "The sandbox's proxy only reads")
            return
        asked = urlsplit(self.path)
        real = urlsplit(mirror.url) if mirror else asked
        headers = {name: self.headers[name] for name in ("Accept", "User-Agent")}
        headers["Host"] = real.netloc.rpartition("@")[2]
        login = mirror.authorization_for(asked.path) if mirror else None
        if login:
            headers["Authorization"] = login
        if real.scheme == "https":
            upstream = self.proxy.trust().wrap_socket(upstream, server_hostname=real.hostname)

        with closing(http.client.HTTPConnection(real.hostname or "")) as connection:
            connection.sock = upstream
            target = asked._replace(scheme="", netloc="", fragment="").geturl() or "/"
            connection.request(
                self.command, target, headers={k: v for k, v in headers.items() if v}
            )
            response = connection.getresponse()
            if mirror and _is_a_refusal(response.status, mirror, login):
                self.proxy.note(mirror.address, "refused")
                # After a 401, pip would ask for a password.
                status = HTTPStatus.FORBIDDEN if response.status in REFUSALS else response.status
                self.send_error(status, NEEDS_A_LOGIN)
            elif login and response.status >= HTTPStatus.BAD_REQUEST:
                # The mirror's own page may repeat the request, and so the login.
                self.send_error(response.status)
            else:
                self._reply(response, real, shown=f"{asked.scheme}://{asked.netloc}/")

    def _reply(self, response: http.client.HTTPResponse, real: SplitResult, shown: str) -> None:
        """Pass a response on, with links to the mirror pointing at its stand-in name."""
        # A mirror may write the login into its links.
        link = re.escape(f"{real.scheme}://") + r"(?:[^/@\s\"<>]+@)?" + re.escape(f"{real.netloc}/")
        kind = response.getheader("Content-Type", "")
        is_renamed = shown != f"{real.scheme}://{real.netloc}/"
        is_page = is_renamed and ("html" in kind or "json" in kind)
        self.send_response(response.status)
        for name in ("Content-Type", "Location", *(() if is_page else ("Content-Length",))):
            if value := response.getheader(name):
                self.send_header(name, re.sub(link, lambda _: shown, value))
        self.end_headers()
        if is_page:
            self.wfile.write(re.sub(link.encode(), shown.encode(), response.read(MAX_PAGE_BYTES)))
        else:
            while chunk := response.read(CHUNK):
                self.wfile.write(chunk)


def _needs_a_stand_in(mirror: Mirror) -> bool:
    # The proxy cannot add a login to a tunnel, or see in it that one is wanted.
    if mirror.authorization or mirror.is_private:
        return True
    return not mirror.url.startswith("https:") or _is_local(mirror)


def _is_local(mirror: Mirror) -> bool:
    # Inside the sandbox, a loopback name means the sandbox itself.
    return mirror.address.startswith(("localhost:", "127.", "[::1]:"))


def _is_a_refusal(status: int, mirror: Mirror, login: str | None) -> bool:
    if status == HTTPStatus.NOT_FOUND:
        # Some private registries tell a stranger that nothing is there.
        return mirror.is_private and not login
    return status in REFUSALS
