"""What --diff shows. Ansible would print every diff for each host, and name the host after."""

from __future__ import annotations

import difflib
import hashlib
import json
from collections.abc import Iterator, Mapping

from ansible.utils.color import stringc

from ...module_utils._node.changes import Change
from ...module_utils._text import name_a_few
from .cache import Cache
from .journal import Account

_MAX_NAMES = 200
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def keep_diff(change: Change) -> str:
    """Return its key. Hosts with the same change share one copy."""
    key = hashlib.sha256(json.dumps(change, sort_keys=True).encode()).hexdigest()
    Cache("diffs").once(key, lambda: _lines_of(change))
    return key


def by_host(accounts: Mapping[str, Account]) -> Iterator[str]:
    """Each diff once, under the names of the hosts that have it."""
    hosts_of: dict[str, list[str]] = {}
    for host, account in accounts.items():
        for key in dict.fromkeys(account.diffs):
            hosts_of.setdefault(key, []).append(host)
    keys_of: dict[tuple[str, ...], list[str]] = {}
    for key, hosts in hosts_of.items():
        keys_of.setdefault(tuple(hosts), []).append(key)
    kept = Cache("diffs")
    for alike in sorted(keys_of, key=len, reverse=True):
        yield from ("", f"=== On {name_a_few(alike, _MAX_NAMES)}:")
        for key in keys_of[alike]:
            yield from map(_coloured, kept.once(key, list[str]))


def _lines_of(change: Change) -> list[str]:
    subject, before, after = change["subject"], change["before"], change["after"]
    if change["verb"] == "set":
        return [f"*** {subject}: {before or 'empty'} -> {after or 'empty'}"]
    headers = (f"before: {subject}", f"after: {subject}")
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), *headers, lineterm="")
    return list(lines) or [f"*** {change['verb']} {subject}"]


def _coloured(line: str) -> str:
    colour = _COLOURS.get(line[:1])
    return str(stringc(line, colour)) if colour else line
