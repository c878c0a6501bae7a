"""Decoding of what a client sends first. No I/O.

Bytes that are read do not travel with a passed socket, so nothing here asks for a byte beyond the
connect request.
"""

from __future__ import annotations

import enum
import re
import struct
from typing import NamedTuple

from .frames import DC_AUTHENTICATE, HEADER, INTEGER, QUERY_INSTANCE, SHARED_PORT_CONNECT

# The limits of the stock daemon. Sizes include the NUL.
_MAX_FLAG = 10
_MAX_NAME = 1024
_MAX_EXTRAS = 100
_MAX_EXTRA = 512
MAX_PAYLOAD = 3 * INTEGER.size + 2 * _MAX_NAME + _MAX_EXTRAS * _MAX_EXTRA

_OPENING_SIZE = HEADER.size + INTEGER.size
_CONNECT = INTEGER.pack(SHARED_PORT_CONNECT)
_WEB = re.compile(rb"\x16\x03[\0-\4]|(?:GET|POST|HEAD|PUT|DELETE|OPTIONS|TRACE|CONNECT|PATCH) ")
_ENDPOINT = re.compile(rb"(?!\.\.?\Z)[A-Za-z0-9._-]{1,1023}")
_USUAL = re.compile(
    rb"\x01\0\0..\0\0\0\0\0\0\0K([A-Za-z0-9_-][A-Za-z0-9._-]{0,1022})\0([^\0]{0,1023})\0"
    rb"....(....)\0\0\0\0\0\0\0\0",
    re.DOTALL,
).match
_AUTHENTICATE = INTEGER.pack(DC_AUTHENTICATE)
_unpack_low_half = struct.Struct(">i").unpack


class MalformedError(ValueError):
    """The client sent something that is not a legal connect request."""


class Opening(enum.Enum):
    INCOMPLETE = enum.auto()
    CONNECT = enum.auto()
    QUERY_INSTANCE = enum.auto()
    WEB = enum.auto()
    OTHER = enum.auto()


class Request(NamedTuple):
    endpoint: bytes
    client: bytes
    deadline: int  # seconds left; negative for no limit


def is_endpoint_name(name: bytes) -> bool:
    return _ENDPOINT.fullmatch(name) is not None


def match_usual(peeked: bytes) -> tuple[int, bytes, bytes, int] | None:
    """The size and fields of a request that came whole in one plain frame: the fast path.

    None means only that `classify` and `Decoder` have to decide.
    """
    found = _USUAL(peeked)
    if found is None:
        return None
    size = found.end()
    if size != 5 + peeked[3] * 256 + peeked[4]:
        return None
    endpoint, client, deadline = found.groups()
    return size, endpoint, client, _unpack_low_half(deadline)[0]


def opens_session(peeked: bytes) -> bool:
    """The fast path for the usual case of `Opening.OTHER`: a call to a collector."""
    return peeked[5:13] == _AUTHENTICATE and peeked[0] == 1


def classify(peeked: bytes) -> Opening:
    """Say what kind of conversation these first bytes open."""
    if len(peeked) < _OPENING_SIZE:
        return Opening.INCOMPLETE
    if peeked.startswith(QUERY_INSTANCE):
        return Opening.QUERY_INSTANCE
    if peeked.startswith(_CONNECT, HEADER.size):
        return Opening.CONNECT
    if _WEB.match(peeked):
        return Opening.WEB
    return _classify_split_command(peeked)


def _classify_split_command(peeked: bytes) -> Opening:
    command, offset = b"", 0
    while offset + HEADER.size <= len(peeked):
        flag, length = HEADER.unpack_from(peeked, offset)
        offset += HEADER.size
        command += peeked[offset : offset + min(length, INTEGER.size - len(command))]
        offset += length
        if command == _CONNECT:
            return Opening.CONNECT
        message_ended = flag and offset <= len(peeked)
        if message_ended or not length or not _CONNECT.startswith(command):
            return Opening.OTHER
    return Opening.INCOMPLETE


class Decoder:
    """Decodes one connect request. Read at most `needed` bytes, and `feed` them."""

    __slots__ = ("_header", "_last", "_payload", "needed")

    def __init__(self) -> None:
        self.needed: int = HEADER.size
        self._header: bytes | None = b""  # None while inside a payload
        self._last = False
        self._payload = bytearray()

    def feed(self, data: bytes) -> Request | None:
        self.needed -= len(data)
        if self._header is not None:
            self._header += data
            if not self.needed:
                self._start_frame(self._header)
            return None
        self._payload += data
        if self.needed:
            return None
        if self._last:
            return _parse(bytes(self._payload))
        self._header, self.needed = b"", HEADER.size
        return None

    def _start_frame(self, header: bytes) -> None:
        flag, length = HEADER.unpack(header)
        if flag > _MAX_FLAG or not length:
            raise MalformedError("bad frame header")
        if len(self._payload) + length > MAX_PAYLOAD:
            raise MalformedError("request too long")
        self._header, self._last, self.needed = None, bool(flag), length


def _parse(payload: bytes) -> Request:
    command, offset = _integer(payload, 0)
    endpoint, offset = _string(payload, offset, _MAX_NAME)
    client, offset = _string(payload, offset, _MAX_NAME)
    deadline, offset = _integer(payload, offset)
    extras, offset = _integer(payload, offset)
    if command != SHARED_PORT_CONNECT:
        raise MalformedError("not a connect request")
    if not 0 <= extras <= _MAX_EXTRAS:
        raise MalformedError("bad count of extra strings")
    for _index in range(extras):
        offset = _string(payload, offset, _MAX_EXTRA)[1]
    if offset != len(payload):
        raise MalformedError("surplus bytes in the request")
    if not is_endpoint_name(endpoint):
        raise MalformedError("illegal endpoint name")
    return Request(endpoint, client, deadline)


def _integer(payload: bytes, offset: int) -> tuple[int, int]:
    end = offset + INTEGER.size
    if end > len(payload):
        raise MalformedError("request cut short")
    # Like stock, keep the low 32 bits.
    return _unpack_low_half(payload[end - 4 : end])[0], end


def _string(payload: bytes, offset: int, limit: int) -> tuple[bytes, int]:
    end = payload.find(b"\0", offset, offset + limit)
    if end < 0:
        raise MalformedError("string too long or not ended")
    return payload[offset:end], end + 1
