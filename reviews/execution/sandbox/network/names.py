"""The sandbox's name server. Each name gets a made-up address, by which the proxy knows it."""

import ipaddress
import re

import dns.exception
import dns.message
import dns.rcode
import dns.rdatatype
import dns.rrset

from reviews.execution.sandbox.inside.calls import is_own

MADE_UP = ipaddress.ip_network("198.18.0.0/15")  # reserved for benchmarks

_LOOPBACK_NAME = re.compile(r"(.*\.)?(localhost|localhost\.localdomain|sandbox|ip6-localhost)")
_REVERSE_NAME = re.compile(r".*\.(in-addr|ip6)\.arpa")


def is_the_sandboxs_own(host: str) -> bool:
    """Whether a name or an address means the sandbox itself, and so is no host that it asks for."""
    try:
        return is_own(str(ipaddress.ip_address(host)))
    except ValueError:
        return bool(_LOOPBACK_NAME.fullmatch(host))


class Names:
    def __init__(self) -> None:
        self._addresses: dict[str, str] = {}
        self._names: dict[str, str] = {}

    def host_at(self, address: str) -> str:
        """The name that was given this IP address, or else the address."""
        return self._names.get(address, address)

    def answer(self, datagram: bytes) -> tuple[bytes, str | None]:
        """The reply to a query, and the outside host that it asks for. Raises `ValueError`."""
        try:
            query = dns.message.from_wire(datagram)
            reply = dns.message.make_response(query, recursion_available=True)
        except dns.exception.DNSException as error:
            raise ValueError(error) from None
        [question] = query.question
        name = question.name.to_text(omit_final_dot=True).lower()
        if _REVERSE_NAME.fullmatch(name):
            reply.set_rcode(dns.rcode.NXDOMAIN)
            return reply.to_wire(), None
        is_outside = not _LOOPBACK_NAME.fullmatch(name)
        if question.rdtype == dns.rdatatype.A:
            address = self._address_of(name) if is_outside else "127.0.0.1"
            reply.answer.append(dns.rrset.from_text(question.name, 0, "IN", "A", address))
        return reply.to_wire(), name if is_outside else None

    def _address_of(self, name: str) -> str:
        if name not in self._addresses:
            if len(self._addresses) == MADE_UP.num_addresses - 1:
                return str(MADE_UP[0])
            self._addresses[name] = str(MADE_UP[len(self._addresses) + 1])
            self._names[self._addresses[name]] = name
        return self._addresses[name]
