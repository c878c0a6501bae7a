"""A rehearsal as plain text, for a change board."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from ansible_collections.poolnet.htcondor.plugins.module_utils._text import printable

from .config import Replaced
from .run import Rehearsal, Step

_MOST_LINES = 30
_DAEMONS = {"python": "Our", "stock": "The stock", None: "No"}
_SUMMARY = re.compile(
    r"(?ms)^(?:\w+\.yml: \d+ hosts?|HEALTHY|UNKNOWN|WARNING:|CRITICAL)"
    r".*?(?=^(?:PLAY|TASK|ok:|fatal:)|\Z)"
)


def faults(rehearsal: Rehearsal) -> list[str]:
    """What a change board should ask about. There is nothing if the rehearsal went well."""
    found = []
    for step in rehearsal.steps:
        if step.harm:
            when = f"during {step.name}" if step.run else "before anything of ours ran"
            found.append(f"Jobs were harmed {when}.")
        if step.run and step.run.status:
            what = "found a fault" if step.name == "health.yml" else "refused or failed"
            found.append(
                f"{step.name} {what} on {', '.join(sorted(step.run.failed)) or 'the pool'}."
            )
    if rehearsal.not_restored:
        found.append("After remove.yml, the nodes are not as they were.")
    return found


def report(rehearsal: Rehearsal, product: str) -> str:
    verdict = faults(rehearsal) or [
        "No job was harmed, nothing was refused, and remove.yml left the nodes as they were."
    ]
    names = ", ".join(host.hostname for host in rehearsal.hosts)
    lines = [
        f"Rehearsal of poolnet.htcondor {product}, on HTCondor {rehearsal.htcondor}",
        f"Containers: {names}",
        *_section("Result", verdict),
    ]
    for step in rehearsal.steps:
        lines += _section(f"{step.name}, {step.seconds:.0f} s", _told(step))
    lines += _section("Not as before", _a_few(rehearsal.not_restored))
    lines += _section("Replaced, and so not rehearsed", _replacements(rehearsal.replaced))
    lines += _section("Left out of the folder", rehearsal.left_out)
    return "\n".join(lines) + "\n"


def _told(step: Step) -> Iterator[str]:
    yield f"{step.finished:,} jobs finished. Signs of harm: {len(step.harm)}."
    signs = Counter(step.harm).items()
    yield from _a_few([sign if count == 1 else f"{sign} ({count} times)" for sign, count in signs])
    for kind, whose in _DAEMONS.items():
        if hosts := [host for host, serving in step.daemons.items() if serving == kind]:
            yield f"{whose} shared port daemon serves on {', '.join(hosts)}."
    if step.run:
        found = _SUMMARY.search(step.run.output)
        errors = re.findall(r"(?m)^\[ERROR\].*", step.run.output)
        yield from (f"  {line}" for line in (found[0].strip().splitlines() if found else errors))


def _replacements(replaced: dict[str, list[Replaced]]) -> Iterator[str]:
    places: dict[Replaced, list[str]] = {}
    for place, changes in replaced.items():
        for change in dict.fromkeys(changes):
            places.setdefault(change, []).append(place)
    for why in dict.fromkeys(change.why for change in places):
        yield why
        for change in (each for each in places if each.why == why):
            is_everywhere = len(places[change]) == len(replaced) - 1  # One is for the variables.
            where = "every node" if is_everywhere else ", ".join(places[change])
            values = f": was {change.before or 'unset'}, now {change.after or 'unset'}"
            yield f"  {change.name} ({where}){values if change.before or change.after else ''}"


def _a_few(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], f"And {more:,} more."] if more > 0 else lines


def _section(title: str, lines: Iterable[str]) -> list[str]:
    indented = [
        f"  {' ' * (len(line) - len(line.lstrip()))}{_shown(line)}".rstrip() for line in lines
    ]
    return ["", f"{title}:", *indented] if indented else []


def _shown(line: str) -> str:
    """`printable` cuts a long text short, so it gets a word at a time."""
    return " ".join(map(printable, line.split()))
