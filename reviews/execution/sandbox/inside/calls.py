"""Answers the system calls that a step's filter hands over. See seccomp_unotify(2).

A forbidden call is refused and noted. In a watched sandbox each `connect` comes here too. One that
is meant for the outside, at whatever address and port, is made to the host's own socket instead,
and its first line says who called where.
"""

import ctypes
import errno
import fcntl
import os
import re
import select
import socket
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any

RESOLVER = ("127.0.0.53", 53)
INTERFACE_ADDRESS = "192.0.2.1"  # reserved for examples
ANNOUNCEMENT = re.compile(rb"\0rocky (?P<process>\d+) (?P<address>\S+) (?P<port>\d+)\n")
CONNECT_SECONDS = 1

# From linux/seccomp.h
_SET_MODE_FILTER = 1
_KEEP_SPECULATION = 1 << 2  # Older kernels otherwise slow every filtered process down.
_NEW_LISTENER = 1 << 3
_RECEIVE = 0xC0502100
_SEND = 0xC0182101
_NOTICE = struct.Struct("QIIiIQ6Q")
_RESPONSE = struct.Struct("QqiI")
_CONTINUE = 1
_INSTRUCTION_BYTES = 8
_PIDFD_GETFD = 438  # The same on every processor

_libc = ctypes.CDLL(None, use_errno=True)


def load_filter(described: dict[str, Any]) -> int:
    """Put the calling process under the filter. Returns the descriptor that its calls come to."""
    program = ctypes.create_string_buffer(bytes.fromhex(described["program"]))
    header = struct.pack("HP", len(program) // _INSTRUCTION_BYTES, ctypes.addressof(program))
    flags = _NEW_LISTENER | _KEEP_SPECULATION
    return _system_call(described["seccomp"], _SET_MODE_FILTER, flags, header)


def is_own(address: str) -> bool:
    """Whether an IP address is the sandbox's own."""
    return address.startswith("127.") or address in ("0.0.0.0", "::", "::1", INTERFACE_ADDRESS)


class FilteredCalls:
    def __init__(self, listener: int, order: dict[str, Any]) -> None:
        self.listener = listener
        self.names = order["filter"]["names"]
        self.proxy = ("127.0.0.1", order["proxy_port"])
        self.refused: set[str] = set()
        self.has_missed_one = False
        """Whether a process connected to somewhere that could not be read."""

    def answer_one(self) -> None:
        notice = bytearray(_NOTICE.size)
        # The caller may be killed or interrupted at any moment, and its call is then gone.
        with suppress(FileNotFoundError):
            fcntl.ioctl(self.listener, _RECEIVE, notice)
            call, thread, _, number, _, _, *arguments = _NOTICE.unpack(notice)
            name = self.names[str(number)]
            if name == "connect":
                error = self.connect(thread, *arguments[:3])
            else:
                self.refused.add(name)
                error = errno.EPERM
            flags = _CONTINUE if error is None else 0
            fcntl.ioctl(self.listener, _SEND, _RESPONSE.pack(call, 0, -(error or 0), flags))

    def connect(self, thread: int, descriptor: int, pointer: int, size: int) -> int | None:
        """Returns the call's error, which is 0 for none, or `None` to leave it to the kernel."""
        try:
            with Path(f"/proc/{thread}/mem").open("rb", buffering=0) as memory:
                wanted = _destination(os.pread(memory.fileno(), min(size, 28), pointer))
            if not wanted or (is_own(wanted[0]) and wanted not in (self.proxy, RESOLVER)):
                return None
            process = _process_of(thread)
            with _borrow(process, descriptor) as borrowed:
                return self.divert(borrowed, process, wanted)
        except PermissionError:
            self.has_missed_one = True
        except (OSError, OverflowError):
            pass  # The caller has gone, or the kernel will refuse its arguments too.
        return None

    def divert(self, borrowed: socket.socket, process: int, wanted: tuple[str, int]) -> int | None:
        is_a_stream = borrowed.type == socket.SOCK_STREAM
        address, port = self.proxy if is_a_stream else RESOLVER
        if is_own(wanted[0]) and wanted != (address, port):
            return None
        if borrowed.family == socket.AF_INET6:
            address = f"::ffff:{address}"
            with suppress(OSError):  # A socket that is bound already keeps its setting.
                borrowed.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        # The caller shares this setting, and does not run until it is put back.
        was_blocking = os.get_blocking(borrowed.fileno())
        os.set_blocking(borrowed.fileno(), False)
        try:
            # A call that a signal interrupted comes again, and its socket is connected by then.
            if is_a_stream and _is_connected(borrowed):
                return 0
            borrowed.connect_ex((address, port))
            select.select([], [borrowed], [], CONNECT_SECONDS)
            borrowed.send(f"\0rocky {process} {wanted[0]} {wanted[1]}\n".encode())
        except OSError:
            self.has_missed_one = self.has_missed_one or is_a_stream
            return errno.ENETUNREACH
        finally:
            os.set_blocking(borrowed.fileno(), was_blocking)
        return 0


def _destination(packed: bytes) -> tuple[str, int] | None:
    """The address and port in a `struct sockaddr`, if it is an internet one."""
    family, port = struct.unpack("H2s", packed[:4].ljust(4, b"\0"))
    if family == socket.AF_INET and len(packed) >= 8:
        address = socket.inet_ntop(family, packed[4:8])
    elif family == socket.AF_INET6 and len(packed) >= 24:
        address = socket.inet_ntop(family, packed[8:24]).removeprefix("::ffff:")
    else:
        return None
    return address, int.from_bytes(port)


def _process_of(thread: int) -> int:
    status = Path(f"/proc/{thread}/status").read_bytes()
    return int(status.partition(b"\nTgid:")[2].split()[0])


def _borrow(process: int, descriptor: int) -> socket.socket:
    """Another process's socket, under a descriptor of our own."""
    handle = os.pidfd_open(process)
    try:
        ours = _system_call(_PIDFD_GETFD, handle, descriptor, 0)
    finally:
        os.close(handle)
    try:
        return socket.socket(fileno=ours)
    except OSError:
        os.close(ours)
        raise


def _is_connected(connection: socket.socket) -> bool:
    with suppress(OSError):
        connection.getpeername()
        return True
    return False


def _system_call(number: int, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = _libc.syscall(ctypes.c_long(number), *words)
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result
