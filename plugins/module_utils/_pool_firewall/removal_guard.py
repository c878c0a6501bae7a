"""Stops a removal after which the site's own firewall would shut the pool out."""

from __future__ import annotations

from collections.abc import Iterator

from .._node.errors import NodeError
from .._text import name_a_few
from .arrivals import arrivals
from .backend import Backend
from .rules import Rules, as_text
from .ruleset import Connection, Ruleset

_OVERRIDE = "To remove our rules regardless, set pool_firewall_allow_cut_off=true."


def require_open_without(rules: Rules, backend: Backend) -> None:
    try:
        ruleset = backend.ruleset(rules)
    except (NodeError, ValueError) as error:
        raise NodeError(
            "Cannot tell whether this host's own firewall admits the pool without our rules, so"
            f" none was removed: {error}. {_OVERRIDE}"
        ) from None
    found = list(_shut_out(ruleset, rules))
    if not found:
        return
    is_certain = all(verdicts == {"drop"} for _connection, verdicts, _chain in found)
    ports = dict.fromkeys(f"{each.ports}/{each.protocol}" for each, _verdicts, _chain in found)
    peers = dict.fromkeys(as_text(each.source) for each, _verdicts, _chain in found if each.source)
    commands = dict.fromkeys(
        backend.opening_command(each.protocol, each.ports, chain)
        for each, _verdicts, chain in found
    )
    raise NodeError(
        f"Without our rules, this host's own firewall {'would' if is_certain else 'might'} close"
        f" {', '.join(ports)} to {name_a_few(peers, 5)}, so none was removed."
        f"{'' if is_certain else ' It depends on a rule that we cannot evaluate.'}"
        " Admit the pool there first, and save that with your own rules. This admits everyone:"
        f" `{' && '.join(commands)}`. {_OVERRIDE}"
    )


def _shut_out(ruleset: Ruleset, rules: Rules) -> Iterator[tuple[Connection, set[str], str]]:
    """Each connection that may be dropped, its verdicts, and the chain where we admit it now."""
    for rule in rules.rules:
        for start, connection in arrivals(ruleset.inputs, rules, rule):
            verdicts, chains = ruleset.without_ours(start, connection)
            if "drop" in verdicts:
                yield connection, verdicts, chains[-1]
