"""A certificate authority that one sandbox trusts, and nothing else does."""

import ipaddress
import ssl
import tempfile
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

_ISSUER = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Rocky's sandbox")])
_SERVER = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Rocky's sink")])
_SIGNS_CERTIFICATES = x509.KeyUsage(
    digital_signature=True,
    key_cert_sign=True,
    crl_sign=True,
    content_commitment=False,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    encipher_only=False,
    decipher_only=False,
)


class Authority:
    def __init__(self) -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._server_key = ec.generate_private_key(ec.SECP256R1())
        own = self._draft(_ISSUER, self._key)
        own = own.add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        own = own.add_extension(_SIGNS_CERTIFICATES, critical=True)
        self.certificate = self._signed(own).decode()

    def context_for(self, host: str) -> ssl.SSLContext:
        """A TLS server's settings, with a certificate for this name or address."""
        name: x509.GeneralName
        try:
            name = x509.IPAddress(ipaddress.ip_address(host))
        except ValueError:
            name = x509.DNSName(host)
        draft = self._draft(_SERVER, self._server_key)
        draft = draft.add_extension(x509.SubjectAlternativeName([name]), critical=False)
        usage = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
        draft = draft.add_extension(usage, critical=False)
        key = self._server_key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        # A ticket is written after the handshake, which fails if the client has sent and left.
        context.num_tickets = 0
        with tempfile.NamedTemporaryFile() as file:  # `ssl` reads keys from nowhere else.
            file.write(self._signed(draft) + key)
            file.flush()
            context.load_cert_chain(file.name)
        return context

    def _draft(
        self, subject: x509.Name, key: ec.EllipticCurvePrivateKey
    ) -> x509.CertificateBuilder:
        now = datetime.now(UTC)
        draft = x509.CertificateBuilder(
            issuer_name=_ISSUER,
            subject_name=subject,
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - timedelta(days=1),
            not_valid_after=now + timedelta(days=30),
        )
        # Strict clients, such as Python 3.13, want both keys named.
        own = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
        issuers = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        return draft.add_extension(own, critical=False).add_extension(issuers, critical=False)

    def _signed(self, draft: x509.CertificateBuilder) -> bytes:
        return draft.sign(self._key, hashes.SHA256()).public_bytes(Encoding.PEM)
