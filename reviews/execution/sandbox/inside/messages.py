"""The host's messages: JSON, each with the descriptors that it names."""

import json
import socket
from typing import Any

MAX_MESSAGE = 200 * 1024
MAX_DESCRIPTORS = 10


def receive(host: socket.socket) -> tuple[dict[str, Any], list[int]]:
    """The next message. Exits if the host has gone."""
    message, descriptors, _, _ = socket.recv_fds(host, MAX_MESSAGE, MAX_DESCRIPTORS)
    if not message:
        raise SystemExit
    return json.loads(message), descriptors
