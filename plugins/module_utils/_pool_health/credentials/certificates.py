"""Reads certificates' names and end dates, and follows a chain. It verifies no signature."""

from __future__ import annotations

import base64
import calendar
import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..._node.changes import read_bytes, stat_of_file
from ..._text import printable

_PEM = re.compile(rb"-----BEGIN (?:TRUSTED |X509 |)CERTIFICATE-----([A-Za-z0-9+/=\s]+)-----END")
# The tags and object identifiers of X.509, in DER.
_VERSION, _EXTENSIONS, _AUTHORITY_KEY, _TWO_DIGIT_YEAR = 0xA0, 0xA3, 0x80, 0x17
_COMMON_NAME, _OWN_KEY_ID, _ISSUER_KEY_ID = b"U\x04\x03", b"U\x1d\x0e", b"U\x1d\x23"
_LONGEST_CHAIN = 10


class Certificate(NamedTuple):
    file: Path
    subject: tuple[tuple[bytes, bytes], ...]
    issuer: tuple[tuple[bytes, bytes], ...]
    key_id: bytes
    issuer_key_id: bytes
    end: int
    name: str

    def has_issued(self, other: Certificate) -> bool:
        """An authority may keep its name when it takes a new key."""
        key_ids = {self.key_id, other.issuer_key_id} - {b""}
        return self.subject == other.issuer and len(key_ids) <= 1


class _Element(NamedTuple):
    tag: int
    body: bytes


def read_certificates(file: Path) -> list[Certificate]:
    """Without any that is damaged. A private key in the same file is passed over."""
    found = []
    for text in _PEM.findall((stat_of_file(file) and read_bytes(file)) or b""):
        try:
            found.append(_parse(base64.b64decode(text), file))
        except (ValueError, IndexError):
            continue
    return found


def chain_of(sent: Sequence[Certificate], trusted: Sequence[Certificate]) -> list[Certificate]:
    """From a host's own file up to a root. As in OpenSSL, a trusted issuer comes first."""
    chain = [sent[0]]
    while len(chain) < _LONGEST_CHAIN and not chain[-1].has_issued(chain[-1]):
        issuer = _issuer_of(chain[-1], trusted) or _issuer_of(chain[-1], sent)
        if issuer is None or issuer in chain:
            break
        chain.append(issuer)
    return chain


def _issuer_of(issued: Certificate, others: Iterable[Certificate]) -> Certificate | None:
    """An authority's renewed certificate serves in place of the old one beside it."""
    issuers = (each for each in others if each.has_issued(issued))
    return max(issuers, key=lambda each: each.end, default=None)


def _parse(data: bytes, file: Path) -> Certificate:
    fields = _elements(_elements(_elements(data)[0].body)[0].body)
    _serial, _algorithm, issuer, validity, subject, *rest = (
        each for each in fields if each.tag != _VERSION
    )
    extensions = {
        parts[0].body: _elements(parts[-1].body)[0].body
        for field in rest
        if field.tag == _EXTENSIONS
        for parts in (_elements(each.body) for each in _elements(_elements(field.body)[0].body))
        if parts[0].body in {_OWN_KEY_ID, _ISSUER_KEY_ID}
    }
    names = _names(subject)
    return Certificate(
        file,
        subject=tuple((kind, value.lower()) for kind, value in names),
        issuer=tuple((kind, value.lower()) for kind, value in _names(issuer)),
        key_id=extensions.get(_OWN_KEY_ID, b""),
        issuer_key_id=dict(_elements(extensions.get(_ISSUER_KEY_ID, b""))).get(_AUTHORITY_KEY, b""),
        end=_moment(_elements(validity.body)[1]),
        name=printable(dict(names).get(_COMMON_NAME, b"").decode(errors="replace"))[:100],
    )


def _names(name: _Element) -> list[tuple[bytes, bytes]]:
    pairs = (_elements(pair.body) for part in _elements(name.body) for pair in _elements(part.body))
    return [(kind.body, value.body) for kind, value in pairs]


def _moment(element: _Element) -> int:
    text = element.body.decode("ascii")
    if element.tag == _TWO_DIGIT_YEAR:
        text = ("20" if text < "50" else "19") + text
    return calendar.timegm(time.strptime(text, "%Y%m%d%H%M%SZ"))


def _elements(data: bytes) -> list[_Element]:
    elements, position = [], 0
    while position < len(data):
        tag, size, start = data[position], data[position + 1], position + 2
        if size & 0x80:  # The rest of this byte says how many bytes the size has.
            start += size & 0x7F
            size = int.from_bytes(data[position + 2 : start], "big")
        position = start + size
        if position > len(data):
            raise ValueError("an element is cut short")
        elements.append(_Element(tag, data[start:position]))
    return elements
