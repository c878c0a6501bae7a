"""Finds the known messages in a block of lines, and only where a line's header ends."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from .signatures import EVENTS, SIGNATURES, Signature

_NO_WORDS = rb"[^A-Za-z(\n]*"
# A time in digits, and up to nine tags such as (pid:7), (D_ALWAYS) or a shadow's (41.7) (2210).
# The tags are nested, since a repeated group is a quarter slower.
_PLAIN_HEADER = _NO_WORDS + (rb"(?:\([^)]{0,80}\)" + _NO_WORDS) * 9 + b"|)" * 9
# A time with words in it or before it, and what syslog adds.
_ANY_TIME = rb"[^=\"'\n]{0,80}?\d:\d\d:\d\d\S{0,20}(?: (?:[AP]M|[A-Z]{1,4}T|UTC)\b){0,2}"
_SYSLOG_TAG = rb"(?: \S{1,255} (?:\S{1,60}\[\d{1,9}\]|\w{0,2}condor\w{0,30}):)?"
_FEW = 500  # messages in a block. More are a storm, in which like ones are taken together.
_VARYING_PARTS = {
    b" as requested by ": re.compile(rb" as requested by [^>\n]{0,80}>(?: on <[^>\n]{0,80}>|)"),
    b"FS_XXX": re.compile(rb"FS_XXX\w+"),
}


class Meaning(NamedTuple):
    signature: str
    subject: bytes
    detail: bytes
    amount: int


class Repeats(NamedTuple):
    """Lines that say the same."""

    meaning: Meaning
    lines: int
    first_header: bytes
    last_header: bytes
    last_message: bytes


def _by_initial() -> dict[bytes, list[Signature]]:
    ordered = sorted(SIGNATURES, key=lambda each: each.start[:1])
    return {key: list(group) for key, group in groupby(ordered, lambda each: each.start[:1])}


_BY_INITIAL = _by_initial()


@functools.cache
def line_pattern(worded_time: bytes | None) -> re.Pattern[bytes]:
    """Captures a header and a message. `worded_time` matches a time that is not all digits."""
    header = _PLAIN_HEADER
    if worded_time is not None:
        header = b"(?:%b|%b|)%b%b" % (_ANY_TIME, worded_time or b"(?!)", _SYSLOG_TAG, header)
    starts = b"|".join(
        b"%b(?:%b)" % (initial, b"|".join(sorted({re.escape(each.start[1:]) for each in group})))
        for initial, group in _BY_INITIAL.items()
    )
    # The lookahead keeps the header from being tried again, shorter, on every ordinary line.
    return re.compile(rb"\n(?=(%b))\1((?:%b).{0,1500})" % (header, starts))


def find_messages(block: bytes, pattern: re.Pattern[bytes]) -> Iterator[Repeats]:
    pieces = pattern.split(b"\n" + block)  # quicker than findall, which makes a tuple a line
    headers, messages = pieces[1::3], pieces[2::3]
    if len(messages) <= _FEW:
        for header, message in zip(headers, messages):
            if meaning := _meaning(message):
                yield Repeats(meaning, 1, header, header, message)
        return
    # In a storm every line matches, so take no Python step for each.
    keys, sample = messages, b"".join(messages[::20])
    for clue, part in _VARYING_PARTS.items():
        if clue in sample:
            keys = part.sub(b"", b"\n".join(keys)).split(b"\n")
    counts = Counter(keys)
    firsts, from_end = _first_places(keys, len(counts)), _first_places(keys[::-1], len(counts))
    for key, count in counts.items():
        last = -1 - from_end[key]
        if meaning := _meaning(messages[last]):
            yield Repeats(meaning, count, headers[firsts[key]], headers[last], messages[last])


def _first_places(keys: list[bytes], distinct: int) -> dict[bytes, int]:
    """Where each key first occurs. The start of a storm often has them all."""
    for size in (_FEW, len(keys)):
        places = dict(zip(keys[size - 1 :: -1], range(size - 1, -1, -1)))
        if len(places) == distinct:
            break
    return places


def has_trouble(block: bytes, pattern: re.Pattern[bytes]) -> bool:
    return any(each.meaning.signature not in EVENTS for each in find_messages(block, pattern))


@functools.lru_cache(maxsize=4096)
def _meaning(message: bytes) -> Meaning | None:
    for each in _BY_INITIAL[message[:1]]:
        if found := each.pattern.match(message):
            fields = found.groupdict()
            subject, detail = fields.pop("subject", b""), fields.pop("detail", b"")
            return Meaning(each.name, subject, detail, sum(map(int, fields.values())))
    return None
