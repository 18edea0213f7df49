"""A network interface that leads nowhere, for programs that expect more than a loopback."""

import fcntl
import socket
import struct
from contextlib import suppress

from reviews.execution.sandbox.inside.calls import INTERFACE_ADDRESS as ADDRESS

NAME = b"eth0"

# From linux/sockios.h
_ADD_BRIDGE = 0x89A0
_SET_ADDRESS = 0x8916
_SET_NETMASK = 0x891C
_SET_FLAGS = 0x8914
_UP = 0x1


def add_interface(inside: socket.socket) -> None:
    """Add a bridge with no ports to the network in which this socket was made, if we may.

    Whoever made a sandbox has that right over its network, and nothing inside it does.
    """
    with suppress(OSError):
        fcntl.ioctl(inside, _ADD_BRIDGE, struct.pack("16s", NAME))
        for request, address in ((_SET_ADDRESS, ADDRESS), (_SET_NETMASK, "255.255.255.255")):
            packed = struct.pack("16sH2x4s16x", NAME, socket.AF_INET, socket.inet_aton(address))
            fcntl.ioctl(inside, request, packed)
        fcntl.ioctl(inside, _SET_FLAGS, struct.pack("16sH22x", NAME, _UP))
