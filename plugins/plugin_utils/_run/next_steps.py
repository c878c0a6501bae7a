"""What is left to do after a run, on its own hosts and on those that it did not look at."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ...module_utils._members import KINDS
from ...module_utils._text import counted, name_a_few
from .journal import Account, LeftOut

UNFINISHED = "not finished"
_MAX_NAMES = 200
_NOUNS = {"central_manager": "central manager", "submit": "submit node", "worker": "worker"}
_WHAT_THEY_LACK = {
    "site.yml": "They still lack any change made for them since their last run.",
    "remove.yml": "Nothing was removed there.",
    "restart.yml": "Any restart that was pending there still is.",
}


def outcome(account: Account, *, is_check: bool) -> str:
    if account.is_unreachable:
        return "not reached"
    if account.failure:
        return "refused" if account.is_refused else "failed"
    if account.todo or not (account.was_asked or account.parts == ["job"]):
        return UNFINISHED
    if account.changes:
        return "would change" if is_check else "changed"
    return "unchanged"


def next_steps(
    name: str,
    accounts: Mapping[str, Account],
    held: Sequence[str],
    left_out: LeftOut | None,
    *,
    is_check: bool,
) -> list[str]:
    """`left_out` is None for a role, which does not know what the rest of its playbook does."""
    outcomes = {host: outcome(each, is_check=is_check) for host, each in accounts.items()}
    lost = {h for h, each in accounts.items() if each.failure or outcomes[h] == UNFINISHED}
    lost -= set(held)
    steps = [*_unfinished(accounts, sorted(lost), held), *_passed_over(accounts)]
    steps += _beyond_the_run(name, accounts, left_out) if left_out else ()
    if is_check and "would change" in outcomes.values():
        steps.append("Check mode changed nothing and tested no handoff. Run again without --check.")
    elif name == "retire.yml" and not lost:
        steps.append(
            "Take any retired workers out of the inventory, or site.yml admits them again."
        )
    if watching := [
        host for host, each in accounts.items() if each.is_enforcing is False and host not in lost
    ]:
        steps += [
            f"Not enforcing yet: {name_a_few(watching, 20)}. Our rules refuse nobody there.",
            "health.yml lists who else calls. To enforce, run again with this in group_vars/all:",
            "pool_firewall_action: drop",
        ]
    if steps:
        return steps
    if left_out is None:
        return ["The role is done on these hosts. It looked at no others."]
    has_notes = any(notes for each in accounts.values() for notes in each.notes.values())
    return ["Nothing, unless a note above asks for it." if has_notes else "Nothing is left to do."]


def _unfinished(
    accounts: Mapping[str, Account], lost: list[str], held: Sequence[str]
) -> Iterator[str]:
    if stopping := [host for host, each in accounts.items() if each.stops_all]:
        yield f"No host is changed while {name_a_few(stopping, 5)} refuses. Mend that first."
    if lost:
        names = ",".join(lost) if len(lost) <= _MAX_NAMES else f"these {len(lost):,} hosts"
        yield f"Not finished, so run again for: {names}"
    for host in held:
        yield (
            f"{host} was left alone: it is the only central manager that answers. To change it all"
            f" the same, add --limit {host}."
        )


def _passed_over(accounts: Mapping[str, Account]) -> Iterator[str]:
    hosts_of: dict[str, list[str]] = {}
    for host, account in accounts.items():
        for what in filter(None, account.put_off.values()):
            hosts_of.setdefault(what, []).append(host)
    return (f"{name_a_few(hosts, 20)}: {what}" for what, hosts in hosts_of.items())


def _beyond_the_run(name: str, accounts: Mapping[str, Account], left_out: LeftOut) -> Iterator[str]:
    """No host there was asked, so an earlier run may have done the work."""
    lack = _WHAT_THEY_LACK.get(name, "")
    if hosts := left_out["by_limit"]:
        yield f"Outside --limit, and not looked at: {_by_kind(hosts)}. {lack}".rstrip()
        yield from dict.fromkeys(line for each in accounts.values() for line in each.others_lack)
    if hosts := left_out["by_inventory"]:
        yield f"Only in poolnet_members_file, and not looked at: {_by_kind(hosts)}. {lack}".rstrip()
    if tags := left_out["by_tags"]:
        yield f"Left out by the tags, and not looked at: {', '.join(tags)}."
    if lack and (left_out["by_limit"] or tags):
        yield f"To finish, run {name} without --limit or tags. --check shows what is left."


def _by_kind(hosts: Mapping[str, str]) -> str:
    counts = Counter(hosts.values())
    kinds = ", ".join(counted(counts[kind], _NOUNS[kind]) for kind in KINDS if counts[kind])
    return f"{kinds} ({name_a_few(hosts, 5)})"
