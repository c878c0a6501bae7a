"""Certificates with any end date."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID


class Issued(NamedTuple):
    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey

    @property
    def pem(self) -> str:
        return self.certificate.public_bytes(serialization.Encoding.PEM).decode()

    @property
    def key_pem(self) -> str:
        form, plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        return self.key.private_bytes(serialization.Encoding.PEM, form, plain).decode()

    @property
    def end(self) -> datetime:
        return self.certificate.not_valid_after_utc


def issue(
    name: str,
    days: float,
    by: Issued | None = None,
    *,
    key: ec.EllipticCurvePrivateKey | None = None,
) -> Issued:
    """A name with a dot is a host's, and any other an authority's. Without `by` it signs itself."""
    key = key or ec.generate_private_key(ec.SECP256R1())
    parts = {NameOID.ORGANIZATION_NAME: "Site", NameOID.COMMON_NAME: name}
    subject = x509.Name([x509.NameAttribute(*each) for each in parts.items()])
    now, signer = datetime.now(timezone.utc), by.key if by else key
    draft = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(by.certificate.subject if by else subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=400))
        .not_valid_after(now + timedelta(days=days))
        .add_extension(x509.BasicConstraints(ca="." not in name, path_length=None), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False
        )
    )
    if "." in name:
        draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), False)
    return Issued(draft.sign(signer, hashes.SHA256()), key)
