"""pool-fixes.yml: the findings' cures as an inventory, for the administrator to read and add."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import yaml

from ...module_utils._members import Members, all_hosts
from ...module_utils._pool_health.catalogue import CURES
from ...module_utils._pool_health.fleet.report import Report
from ...module_utils._text import printable
from .._errors import InputError
from .._inventory.variables import Variables

_HEADER = """\
# Written by health.yml, and applied by nothing. Read it, delete what you do not want, and then:
#   ansible-playbook -i hosts -i pool-fixes.yml site.yml --check --diff
# A cure lasts for as long as site.yml is given its value, so move it to your own inventory.
# Until then, give health.yml the same two -i. It keeps what is here, and then adds nothing.
# A host_vars file of yours wins over this one.
"""
_EARLIER = "an earlier run of health.yml, or your own edit."


class Fix(NamedTuple):
    value: Any
    reason: str


Fixes = dict[str, dict[str, Fix]]  # by host and variable


def new_fixes(report: Report, members: Members, variables_of: Callable[[str], Variables]) -> Fixes:
    """Those that the inventory does not have yet. What a node sent is checked like any input."""
    wanted: dict[tuple[str, str], list[Fix]] = {}
    for found_on, entry in report.hosts.items():
        for each in entry.curable:
            for name in each.cure.keys() & CURES.keys():
                fix = Fix(each.cure[name], f"{each.id} on {found_on}. {each.summary}")
                for host in members.get(CURES[name].kind, [found_on]):
                    wanted.setdefault((host, name), []).append(fix)
    fixes: Fixes = {}
    for (host, name), its in wanted.items():
        value = present = getattr(variables_of(host), name)
        for fix in its:
            checked = getattr(Variables(host, {name: fix.value}), name)
            value = {**value, **checked} if isinstance(checked, dict) else max(value, checked)
        if value != present:
            fixes.setdefault(host, {})[name] = Fix(value, its[0].reason)
    return fixes


def earlier_fixes(text: str, members: Members) -> Fixes:
    """Once a cure works its finding is gone, and a file without it would undo it."""
    try:
        stored = yaml.safe_load(text) or {"all": {"hosts": {}}}
        if stored.keys() == {"all"} and stored["all"].keys() == {"hosts"}:
            known = all_hosts(members)
            return {
                host: {name: Fix(value, _EARLIER) for name, value in (its or {}).items()}
                for host, its in (stored["all"]["hosts"] or {}).items()
                if host in known
            }
    except (yaml.YAMLError, AttributeError):
        pass
    raise InputError("pool-fixes.yml has more than health.yml writes. Move it away, and run again.")


def render_fixes(earlier: Fixes, new: Fixes) -> str:
    fixes = {host: dict(earlier.get(host, {})) for host in earlier | new}
    for host, its in new.items():
        for name, fix in its.items():
            old = fixes[host].get(name, fix).value
            is_mapping = isinstance(old, dict) and isinstance(fix.value, dict)
            fixes[host][name] = fix._replace(value=old | fix.value) if is_mapping else fix
    return _HEADER + "\n".join(_lines(fixes) if fixes else ["all: {hosts: {}}"]) + "\n"


def _lines(fixes: Fixes) -> Iterator[str]:
    yield "all:\n  hosts:"
    first_with: dict[tuple[str, str], str] = {}
    for host, its in fixes.items():
        yield f"    {json.dumps(host)}:"
        for name, fix in its.items():
            first = first_with.setdefault((name, fix.reason), host)
            comments = [f"Reason: {fix.reason}" if first == host else f"As for {first}."]
            if first == host and name in CURES:
                comments.append(f"Price: {CURES[name].price}")
            for each in comments:
                # YAML refuses some letters even in a comment.
                plain = printable(each).encode("ascii", "replace").decode()
                yield from (f"      # {line}" for line in textwrap.wrap(plain, 92))
            yield f"      {name}: {json.dumps(fix.value, default=str)}"
