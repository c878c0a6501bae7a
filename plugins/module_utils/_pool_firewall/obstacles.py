"""Finds other tables' chains that would drop what we admit: in nftables an accept is not final."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from .._node.changes import Changes
from .._node.commands import is_installed, run
from .._node.errors import NodeError
from .._ports import Ports
from .rules import Rules

Json = dict[str, Any]
_HARMLESS = {"counter", "log"}
_VERDICTS = {"accept", "drop", "reject", "return", "jump", "goto"}


def require_no_obstacle(rules: Rules, own_tables: Collection[str], changes: Changes) -> None:
    if not is_installed("nft"):
        return  # Then there are no such tables to speak of.
    try:
        ruleset = Ruleset(
            json.loads(run("nft", "--json", "--terse", "list", "ruleset"))["nftables"]
        )
    except (NodeError, ValueError) as error:
        changes.notes.append(f"Other tables were not checked for rules that drop the pool: {error}")
        return
    if rules.chain and rules.chain not in ruleset.chains:
        raise NodeError(
            f"pool_firewall_chain is '{rules.chain}', but there is no such chain."
            f" The input chains are: {', '.join(ruleset.inputs) or 'none'}."
        )
    for chain in ruleset.obstacles(rules):
        if chain.rpartition(" ")[0] not in own_tables:
            raise NodeError(
                f"The nftables chain '{chain}' would drop the pool's traffic, whatever we admit."
                f" Set pool_firewall_chain: '{chain}' with the nftables back end to have the pool"
                " admitted there too, or open the pool's ports there yourself. If the chain is"
                " iptables' own, set pool_firewall_backend: iptables instead."
            )


class Ruleset:
    def __init__(self, items: list[Json]) -> None:
        self.chains: dict[str, Json] = {}
        self._rules: dict[str, list[list[Json]]] = defaultdict(list)
        for item in items:
            if chain := item.get("chain"):
                self.chains[f"{chain['family']} {chain['table']} {chain['name']}"] = chain
            elif (rule := item.get("rule")) and rule.get("comment") != "poolnet":
                name = f"{rule['family']} {rule['table']} {rule['chain']}"
                self._rules[name].append([_native(each) for each in rule["expr"]])
        self.inputs = [
            name
            for name, chain in self.chains.items()
            if chain.get("hook") == "input" and chain["family"] in {"ip", "ip6", "inet"}
        ]

    def obstacles(self, rules: Rules) -> list[str]:
        return [
            name
            for name in self.inputs
            if any(
                (self._verdict(name, rules.chain, *flow) or self.chains[name].get("policy"))
                in {"drop", "reject"}
                for flow in rules.guarded
            )
        ]

    def _verdict(self, name: str, ours: str, protocol: str, ports: Ports) -> str | None:
        """What a chain does with any peer's new connection. A rule that may not apply is passed
        over, unless it drops these very ports."""
        if name == ours:
            return "accept"
        for expressions in self._rules[name]:
            verdict = next((each for each in expressions if _VERDICTS & set(each)), None)
            conditions = [each for each in expressions if not (_VERDICTS | _HARMLESS) & set(each)]
            answers = [_holds(each.get("match", {}), protocol, ports) for each in conditions]
            if verdict is None or False in answers:
                continue
            ((kind, detail),) = verdict.items()
            names_ports = any(
                _field(each.get("match", {})) == "dport" and answer
                for each, answer in zip(conditions, answers)
            )
            if not all(answers) and not (names_ports and kind in {"drop", "reject"}):
                continue
            if kind not in {"jump", "goto"}:
                return None if kind == "return" else kind
            target = f"{name.rpartition(' ')[0]} {detail['target']}"
            if (result := self._verdict(target, ours, protocol, ports)) or kind == "goto":
                return result
        return None


def _native(expression: Json) -> Json:
    """Enterprise Linux ends its iptables rules with a REJECT, which nft shows as an extension."""
    is_reject = expression.get("xt") == {"type": "target", "name": "REJECT"}
    return {"reject": None} if is_reject else expression


def _field(match: Json) -> str:
    left = match.get("left")
    detail = next(iter(left.values())) if isinstance(left, dict) else None
    return str(detail.get("field") or detail.get("key")) if isinstance(detail, dict) else ""


def _holds(match: Json, protocol: str, ports: Ports) -> bool | None:
    """Whether a condition holds for such connections; None when that cannot be told."""
    if match.get("op") not in {"==", "in"}:
        return None
    right, field = match["right"], _field(match)
    values = right["set"] if isinstance(right, dict) and "set" in right else right
    values = values if isinstance(values, list) else [values]
    if field == "state":
        return "new" in values
    if field in {"l4proto", "protocol", "nexthdr"}:
        return protocol in values
    if field != "dport":
        return None
    same_protocol = match["left"]["payload"].get("protocol") in {protocol, "th"}
    return same_protocol and _covers(values, ports)


def _covers(values: list[Any], ports: Ports) -> bool | None:
    spans = [each.get("range", []) if isinstance(each, dict) else [each, each] for each in values]
    if not all(span and isinstance(span[0], int) for span in spans):
        return None
    return any(low <= ports.low and ports.high <= high for low, high in spans)
