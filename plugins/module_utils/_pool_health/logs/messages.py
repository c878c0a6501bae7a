"""Finds the known messages in a block of lines, and only where a line's header ends."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from .signatures import EVENTS, OF_JOBS, SIGNATURES, Signature

_NO_WORDS = rb"[^A-Za-z(\n]*"
# A time in digits, and up to nine tags such as (pid:7), (D_ALWAYS) or a shadow's (41.7) (2210).
# The tags are nested, since a repeated group is a quarter slower.
_PLAIN_HEADER = _NO_WORDS + (rb"(?:\([^)]{0,80}\)" + _NO_WORDS) * 9 + b"|)" * 9
# A time with words in it or before it, and what syslog adds.
_ANY_TIME = rb"[^=\"'\n]{0,80}?\d:\d\d:\d\d\S{0,20}(?: (?:[AP]M|[A-Z]{1,4}T|UTC)\b){0,2}"
_SYSLOG_TAG = rb"(?: \S{1,255} (?:\S{1,60}\[\d{1,9}\]|\w{0,2}condor\w{0,30}):)?"
_FEW = 500  # messages in a block. More are a storm, in which like ones are taken together.
_PEEK = 1 << 13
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
    if (storm := _identical_lines(block, pattern)) is not None:
        yield from storm
        return
    pieces = pattern.split(b"\n" + block)  # quicker than findall, which makes a tuple a line
    headers, messages = pieces[1::3], pieces[2::3]
    if len(messages) <= _FEW:
        groups: Iterable[tuple[int, int, int]] = ((1, n, n) for n in range(len(messages)))
    else:
        keys = _without_varying_parts(b"\n".join(messages)).split(b"\n")
        groups = _with_jobs_apart(_group(keys), keys)
    for count, first, last in groups:
        if meaning := _meaning(messages[last]):
            yield Repeats(meaning, count, headers[first], headers[last], messages[last])


def _with_jobs_apart(
    groups: list[tuple[int, int, int]], keys: list[bytes]
) -> list[tuple[int, int, int]]:
    """Like messages of two shadows are about two jobs, and their order matters."""
    meanings = ((keys[last], _meaning(keys[last])) for _count, _first, last in groups)
    of_jobs = {key for key, meaning in meanings if meaning and meaning.signature in OF_JOBS}
    if not of_jobs:
        return groups
    apart = [(1, n, n) for n, key in enumerate(keys) if key in of_jobs]
    return [each for each in groups if keys[each[2]] not in of_jobs] + apart


def _identical_lines(block: bytes, pattern: re.Pattern[bytes]) -> list[Repeats] | None:
    """A storm of lines that differ only in their times is counted without matching each."""
    opening = pattern.findall(b"\n" + block[:_PEEK])
    if len(block) <= _PEEK or 2 * len(opening) < block.count(b"\n", 0, _PEEK) or not opening:
        return None
    time_size = len(opening[0][0].partition(b"(")[0])
    lines, plain = block.split(b"\n"), _without_varying_parts(block)
    groups = _group(
        [line[time_size:] for line in (lines if plain is block else plain.split(b"\n"))]
    )
    if len(groups) > _FEW or len(lines) <= _FEW:
        return None
    repeats = []
    for count, first, last in groups:
        oldest, newest = pattern.match(b"\n" + lines[first]), pattern.match(b"\n" + lines[last])
        if newest and (meaning := _meaning(newest[2])):
            repeats.append(Repeats(meaning, count, (oldest or newest)[1], newest[1], newest[2]))
    return repeats


def _without_varying_parts(text: bytes) -> bytes:
    for clue, part in _VARYING_PARTS.items():
        if clue in text[:_PEEK]:
            text = part.sub(b"", text)
    return text


def _group(keys: list[bytes]) -> list[tuple[int, int, int]]:
    """For each distinct key, its count and its first and last index."""
    counts = Counter(keys)
    firsts, from_end = _first_places(keys, len(counts)), _first_places(keys[::-1], len(counts))
    return [(count, firsts[key], len(keys) - 1 - from_end[key]) for key, count in counts.items()]


def _first_places(keys: list[bytes], distinct: int) -> dict[bytes, int]:
    """Where each key first occurs. The start of a storm often has them all."""
    for size in (min(_FEW, len(keys)), len(keys)):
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
