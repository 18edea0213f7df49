"""Lays the sandbox out, and runs each step that the host sends.

This is process 1, which no step can signal, and is not dumpable, so no step can trace it or open
its files. It talks to the host in JSON messages on the socket that is its standard input, and when
that closes it exits, which takes every other process with it.
"""

import ctypes
import json
import os
import signal
import socket
import tarfile
from pathlib import Path

from .messages import receive
from .step import Step
from .tripwires import Tripwires

PR_SET_DUMPABLE = 4


def main() -> None:
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    host = socket.socket(fileno=0)
    setup, [archive] = receive(host)
    os.sched_setaffinity(0, setup["cores"])
    with os.fdopen(archive, "rb") as stream, tarfile.open(fileobj=stream) as checkout:
        checkout.extraction_filter = lambda member, path: member  # The host made the archive.
        checkout.extractall(setup["checkout"])
    Path(setup["scratch"]).mkdir()
    for link, target in setup["links"].items():
        Path(link).symlink_to(target)
    # A socket stays in the network where it was made, so the host serves these from outside.
    with (
        socket.create_server(("127.0.0.1", 0), backlog=512) as proxy,
        socket.socket(type=socket.SOCK_DGRAM) as resolver,
    ):
        setup["proxy_port"] = proxy.getsockname()[1]
        files = os.open("/tmp", os.O_RDONLY)
        socket.send_fds(host, [b"{}"], [proxy.fileno(), resolver.fileno(), files])
        os.close(files)
    tripwires = Tripwires()
    while True:
        request, descriptors = receive(host)
        if descriptors:  # A request to stop has none, and may arrive just after its step ended.
            streams = dict(zip(request["streams"], descriptors, strict=True))
            tripwires.set(request["decoys"], request["guarded"])
            answer = Step(setup | request, streams, host).run()
            host.send(json.dumps(answer | tripwires.tripped()).encode())
