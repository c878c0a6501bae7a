"""Says what a playbook or a role did, in a few lines however many hosts it had."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from ansible.utils.display import Display

from ...module_utils._node.changes import Change
from ...module_utils._text import counted, name_a_few
from . import diffs
from .journal import LEFT_OUT, PLAN, Account, LeftOut
from .next_steps import next_steps, outcome
from .rollout import Rollout

_MAX_LINES = 40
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
        name, accounts = plan["playbook"], rollout.accounts
        left_out = next((LEFT_OUT.get(each.run) for each in accounts.values()), None)
        text = sum_up(name, accounts, rollout.held, left_out, is_check=plan["is_check"])
        Display().display(text)


def sum_up(
    name: str,
    accounts: Mapping[str, Account],
    held: Sequence[str] = (),
    left_out: LeftOut | None = None,
    *,
    is_check: bool,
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
        return [*lines[:_MAX_LINES], more] if len(lines) > _MAX_LINES else lines

    outcomes = Counter(outcome(each, is_check=is_check) for each in accounts.values())
    sections = {
        "Would change" if is_check else "Changed": alike(lambda each: each.changes),
        "Tested": alike(lambda each: each.proved),
        "Notes": alike(lambda each: (note for notes in each.notes.values() for note in notes)),
        "Refused, with nothing changed there": alike(
            lambda each: [each.failure] if each.is_refused and not each.is_unreachable else []
        ),
        "Failed": alike(
            lambda each: [] if each.is_refused or each.is_unreachable else [each.failure]
        ),
        "Not reached": alike(
            lambda each: ["Ansible cannot log in."] if each.is_unreachable else []
        ),
        "Next": next_steps(name, accounts, held, left_out, is_check=is_check),
    }
    counts = ", ".join(f"{count:,} {word}" for word, count in outcomes.items())
    lines = [*diffs.by_host(accounts), "", f"{name}: {counted(len(accounts), 'host')} ({counts})."]
    for title, section in sections.items():
        lines += [f"{title}:", *(f"  {line}" for line in section)] if section else []
    return "\n".join([*lines, ""])
