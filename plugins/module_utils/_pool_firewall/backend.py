"""What a firewall back end provides. Each finds its live rules by their marks, not by our state."""

from __future__ import annotations

import abc
import hashlib
import re

from .._node.changes import Changes
from .._ports import Ports
from .interface import REFUSALS
from .read_ruleset import read_ruleset
from .rules import Rules
from .ruleset import Ruleset


class Backend(abc.ABC):
    name: str
    storage: str  # what keeps its rules over a reboot; two back ends may share it

    @abc.abstractmethod
    def is_installed(self) -> bool: ...

    @abc.abstractmethod
    def is_active(self) -> bool:
        """Whether the site filters this host's input with this firewall."""

    def starts_at_boot(self) -> bool:
        """Whether an image that is being built will run this firewall, where that can be told."""
        return False

    def is_usable(self) -> bool:
        return self.is_active()

    def own_tables(self) -> tuple[str, ...]:
        """The site's tables in which our accept comes first."""
        return ()

    @abc.abstractmethod
    def is_loaded(self) -> bool:
        """Whether anything of ours is live, even in a firewall that was turned off."""

    @abc.abstractmethod
    def live_refusal(self) -> str:
        """What our live rules do to a stranger: drop, reject, or if nothing, no word."""

    @abc.abstractmethod
    def is_stored(self) -> bool: ...

    @abc.abstractmethod
    def script(self, rules: Rules | None) -> str:
        """Shell that replaces what is live with `rules`.

        It is shell so that the node can roll back, and load the rules at boot, without Ansible.
        """

    @abc.abstractmethod
    def undoing(self, rules: Rules | None) -> str:
        """Shell that brings back what is live now, after all or a part of that script."""

    @abc.abstractmethod
    def listing(self, rules: Rules) -> str:
        """A text that stays the same for as long as `rules` stay live."""

    def fingerprint(self, rules: Rules) -> str:
        return hashlib.sha256(self.listing(rules).encode()).hexdigest()

    @abc.abstractmethod
    def persist(self, rules: Rules | None, changes: Changes) -> None:
        """Make `rules` outlast a reboot and the firewall's own reload."""

    def ruleset(self, rules: Rules) -> Ruleset:  # noqa: ARG002
        """The site's live rules, with those of ours among them marked."""
        return read_ruleset()

    @abc.abstractmethod
    def opening_command(self, protocol: str, ports: Ports, chain: str) -> str:
        """What the site can run to open ports that our rules in `chain` hold open."""


def refusal_in(listing: str) -> str:
    return next((each for each in REFUSALS if re.search(rf"(?i) {each}\b", listing)), "")


def with_input(command: str, lines: list[str]) -> str:
    return "\n".join([f"{command} <<'END'", *lines, "END", ""])
