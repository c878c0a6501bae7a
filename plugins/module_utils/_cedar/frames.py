"""Encoding for CEDAR, HTCondor's wire format.

A message is one or more frames: a flag byte (non-zero on the last), a 4-byte length, a payload.
Integers take 8 bytes, big-endian and signed. Strings end in NUL.
"""

from __future__ import annotations

import struct

HEADER = struct.Struct(">BI")
INTEGER = struct.Struct(">q")

SHARED_PORT_CONNECT = 75
SHARED_PORT_PASS_SOCK = 76
DC_CHILDALIVE = 60008
DC_AUTHENTICATE = 60010
DC_QUERY_INSTANCE = 60045

NO_DEADLINE = -1
INSTANCE_ID_SIZE = 16


def payload(*fields: int | str) -> bytes:
    return b"".join(
        INTEGER.pack(field) if isinstance(field, int) else field.encode() + b"\0"
        for field in fields
    )


def frame(content: bytes) -> bytes:
    return HEADER.pack(1, len(content)) + content


def message(*fields: int | str) -> bytes:
    return frame(payload(*fields))


def connect_request(
    endpoint: str, client: str, deadline: int = NO_DEADLINE, extras: tuple[str, ...] = ()
) -> bytes:
    """A shared port daemon reads the extra strings, and ignores them."""
    return message(SHARED_PORT_CONNECT, endpoint, client, deadline, len(extras), *extras)


QUERY_INSTANCE = message(DC_QUERY_INSTANCE)
# A shared port daemon answers the question above itself, but passes this greeting to its default
# endpoint, which replies with its security policy.
_GREETING = (
    "Command=60011",
    'Enact="NO"',
    *(f'{what}="OPTIONAL"' for what in ("Authentication", "Encryption", "Integrity")),
)
GREETING = message(DC_AUTHENTICATE, len(_GREETING), *_GREETING, "", "")
