"""Says what a playbook or a role did, in a few lines however many hosts it had."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from ansible.utils.display import Display

from ...module_utils._node.changes import Change
from ...module_utils._text import counted, name_a_few
from .journal import PLAN, Account
from .rollout import Rollout

_MAX_LINES, _MAX_NAMES = 40, 200
_UNFINISHED = "not finished"
_PAST = {
    "create": "created",
    "update": "updated",
    "remove": "removed",
    "set": "set",
    "enable": "enabled",
    "restart": "restarted",
}


def describe(change: Change, *, is_done: bool) -> str:
    verb, what, before, after = change["verb"], change["subject"], change["before"], change["after"]
    if verb == "set":
        what += f" to {after or 'empty'} (was {before or 'empty'})"
    elif verb == "update":
        old, new = set(before.splitlines()), set(after.splitlines())
        what += f" (lines: {len(new - old):,} in, {len(old - new):,} out)"
    return f"{_PAST[verb] if is_done else f'would {verb}'} {what}"


def as_diff(change: Change) -> dict[str, str]:
    subject = change["subject"]
    before, after = change["before"], change["after"]
    if change["verb"] == "set":
        before, after = f"{before}\n", f"{after}\n"
    return {"before_header": subject, "before": before, "after_header": subject, "after": after}


def end_playbook() -> None:
    """Print its summary, unless that has been done."""
    if plan := PLAN.get():
        PLAN.put(None)
        rollout = Rollout(plan)
        text = sum_up(plan["playbook"], rollout.accounts, rollout.held, is_check=plan["is_check"])
        Display().display(text)


def sum_up(
    name: str, accounts: Mapping[str, Account], held: Sequence[str] = (), *, is_check: bool
) -> str:
    if not accounts:
        return f"\n{name}: the variables are sound. No host was contacted.\n"

    def alike(sentences_of: Callable[[Account], Iterable[str]]) -> list[str]:
        hosts_of: dict[str, list[str]] = {}
        for host, account in accounts.items():
            for sentence in dict.fromkeys(filter(None, sentences_of(account))):
                hosts_of.setdefault(sentence, []).append(host)
        lines = [f"{name_a_few(hosts, 3)}: {sentence}" for sentence, hosts in hosts_of.items()]
        more = f"And {len(lines) - _MAX_LINES:,} more lines. -v shows each host's changes."
        return lines[:_MAX_LINES] + [more] * (len(lines) > _MAX_LINES)

    outcomes = {host: _outcome(its, is_check=is_check) for host, its in accounts.items()}
    sections = {
        "Would change" if is_check else "Changed": alike(lambda its: its.changes),
        "Tested": alike(lambda its: its.proved),
        "Notes": alike(lambda its: (each for notes in its.notes.values() for each in notes)),
        "Refused, with nothing changed there": alike(
            lambda its: [its.failure] * (its.is_refused and not its.is_unreachable)
        ),
        "Failed": alike(
            lambda its: [its.failure] * (not its.is_refused and not its.is_unreachable)
        ),
        "Not reached": alike(lambda its: ["Ansible cannot log in."] * its.is_unreachable),
        "Next": _next_steps(name, accounts, outcomes, held, is_check=is_check),
    }
    counts = ", ".join(f"{count:,} {word}" for word, count in Counter(outcomes.values()).items())
    lines = ["", f"{name}: {counted(len(accounts), 'host')} ({counts})."]
    for title, its in sections.items():
        lines += [f"{title}:", *(f"  {line}" for line in its)] if its else []
    return "\n".join([*lines, ""])


def _outcome(account: Account, *, is_check: bool) -> str:
    if account.is_unreachable:
        return "not reached"
    if account.failure:
        return "refused" if account.is_refused else "failed"
    if account.todo or not (account.was_asked or account.parts == ["job"]):
        return _UNFINISHED
    if account.changes:
        return "would change" if is_check else "changed"
    return "unchanged"


def _next_steps(
    name: str,
    accounts: Mapping[str, Account],
    outcomes: Mapping[str, str],
    held: Sequence[str],
    *,
    is_check: bool,
) -> list[str]:
    steps = []
    if stopping := [host for host, its in accounts.items() if its.stops_all]:
        steps.append(
            f"No host is changed while {name_a_few(stopping, 5)} refuses. Mend that first."
        )
    lost = [h for h, its in accounts.items() if its.failure or outcomes[h] == _UNFINISHED]
    if lost := sorted(set(lost) - set(held)):
        names = ",".join(lost) if len(lost) <= _MAX_NAMES else f"these {len(lost):,} hosts"
        steps.append(f"Not finished, so run again for: {names}")
    steps += [
        f"{host} was left alone: it is the only central manager that answers. To change it all the"
        f" same, add --limit {host}."
        for host in held
    ]
    if is_check and "would change" in outcomes.values():
        steps.append("Check mode changed nothing and tested no handoff. Run again without --check.")
    elif name == "retire.yml" and not lost:
        steps.append(
            "Take any retired workers out of the inventory, or site.yml admits them again."
        )
    if watching := [
        h for h, its in accounts.items() if its.is_enforcing is False and h not in lost
    ]:
        steps += [
            f"Not enforcing yet: {name_a_few(watching, 20)}. Our rules refuse nobody there.",
            "health.yml lists who else calls. To enforce, run again with this in group_vars/all:",
            "pool_firewall_action: drop",
        ]
    return steps or ["Nothing is left to do."]
