"""What a firewall back end provides."""

from __future__ import annotations

import abc
import hashlib

from .._node.changes import Changes
from .._ports import Ports
from .rules import Rules
from .ruleset import Ruleset


class Backend(abc.ABC):
    name: str
    own_tables: tuple[str, ...]  # the nftables tables in which our accept comes first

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

    @abc.abstractmethod
    def script(self, rules: Rules | None, leaving: Rules | None) -> str:
        """Shell that replaces `leaving` with `rules`, even if `leaving` is only partly loaded.

        It is shell so that the node can roll back, and load the rules at boot, without Ansible.
        """

    @abc.abstractmethod
    def observe(self, rules: Rules) -> str:
        """A text that stays the same for as long as `rules` stay live."""

    def fingerprint(self, rules: Rules) -> str:
        return hashlib.sha256(self.observe(rules).encode()).hexdigest()

    @abc.abstractmethod
    def persist(self, rules: Rules | None, changes: Changes) -> None:
        """Make `rules` outlast a reboot and the firewall's own reload."""

    @abc.abstractmethod
    def ruleset(self, rules: Rules) -> Ruleset:
        """The site's live rules that ours stand among, with ours marked."""

    @abc.abstractmethod
    def opening_command(self, protocol: str, ports: Ports, chain: str) -> str:
        """What the site can run to open ports that our rules in `chain` hold open."""


def with_input(command: str, lines: list[str]) -> str:
    return "\n".join([f"{command} <<'END'", *lines, "END", ""])
