"""Brings another daemon in, by an upgrade or a swap, and goes back to stock if ours fails."""

from __future__ import annotations

from .._condor.dropin import DropIn
from .._node.changes import read_text
from .._node.errors import NodeError
from .handoff_test import HandoffError
from .settings import FOR_STOCK, text_of
from .swap import STOCK, RunningNode


def replace_daemon(
    node: RunningNode, dropin: DropIn, settings: dict[str, str], wanted: str, *, by_swap: bool
) -> None:
    failure = None
    if not by_swap:
        dropin.write(text_of(settings), settings)
        try:
            node.upgrade(wanted)
        except HandoffError as error:
            failure = error
        else:
            return
    with node.swapping():
        _swap(node, dropin, settings, wanted, failure)
    node.require_answers()


def _swap(
    node: RunningNode,
    dropin: DropIn,
    settings: dict[str, str],
    wanted: str,
    failure: HandoffError | None,
) -> None:
    """Whatever happens, the drop-in is left naming the daemon that the master last started."""

    def attempt(chosen: dict[str, str], daemon: str) -> HandoffError | None:
        text = read_text(dropin.path) or None
        try:
            node.prepare_swap(chosen, daemon)
            text = text_of(chosen)
            node.swap(daemon)
        except HandoffError as error:
            return error
        finally:
            dropin.write(text, {})
        return None

    if not (failure := failure or attempt(settings, wanted)):
        return
    if wanted == STOCK:
        raise NodeError(f"The stock daemon failed the handoff test: {failure}")
    if second := attempt({name: settings[name] for name in settings if name in FOR_STOCK}, STOCK):
        raise NodeError(
            f"Our daemon failed the handoff test: {failure} Then stock failed too: {second}"
        )
    raise NodeError(
        f"Our daemon failed the handoff test, so stock is back and answers. Cause: {failure}"
    )
