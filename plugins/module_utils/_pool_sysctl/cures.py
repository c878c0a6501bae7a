"""The role's two optional drop-ins: the administrator's own settings, and freed outbound ports."""

from __future__ import annotations

from collections.abc import Mapping

from .._condor.config import Config
from .._condor.dropin import Value
from .._condor.layout import daemon_list
from .._condor.master import find_master
from .._condor.port_range import RANGE_SETTINGS, outbound_range
from .._condor.settings_file import ADDED, SettingsFile
from .._node.changes import Changes
from .._node.errors import NodeError
from .._ports import Ports
from .added_settings import REQUIREMENTS, require_members_to_pass, would_harm_jobs
from .fallbacks import with_fallbacks
from .outbound import plan_freedom


class Cures:
    """Plans them when it is made, and raises NodeError there."""

    def __init__(
        self, config: Config | None, settings: Mapping[str, str], *, frees_outbound: bool
    ) -> None:
        self._config, self._frees_outbound = config, frees_outbound
        # The first is read before our other files, which build on it.
        self._added, self._outbound = (SettingsFile(n, config) for n in (ADDED, "outbound"))
        lines = with_fallbacks(settings, self._added, config)
        self._lines = {key: Value(line, "poolnet_condor_settings") for key, line in lines.items()}
        self._freedom = plan_freedom(self._outbound) if config and frees_outbound else {}
        self._harmful: list[str] = []
        if (settings or self._added.path.exists()) and (master := find_master(config)):
            site = self._added.sites_view(["MAX_JOBS_RUNNING"], "SCHEDD")
            self._harmful = would_harm_jobs(self._added.written(), lines, site, master)
            is_new = lines.get(REQUIREMENTS) not in {None, self._added.written().get(REQUIREMENTS)}
            if is_new and config and "COLLECTOR" in daemon_list(config):
                site = self._added.sites_view([REQUIREMENTS], "COLLECTOR")
                require_members_to_pass(lines[REQUIREMENTS], site)
        if not self._harmful:
            self._added.require_possible(self._lines)
        self._outbound.require_possible(self._freedom)

    def require_no_harm(self) -> None:
        if self._harmful:
            raise NodeError(f"poolnet_condor_settings: {self._objection} Nothing was changed.")

    def outbound_range(self) -> tuple[str, Ports] | None:
        """As it will be."""
        if self._config is None or self._frees_outbound:
            return None
        if self._outbound.path.exists():
            return outbound_range(self._outbound.sites_view(RANGE_SETTINGS, "MASTER"))
        return outbound_range(self._config)

    def apply(self, changes: Changes) -> None:
        if self._harmful:
            changes.notes.append(f"{self._added.path} was left in place: {self._objection}")
        else:
            self._added.bring_to(self._lines, changes)
        self._outbound.bring_to(self._freedom, changes)
        if self._frees_outbound and self._config is None:
            changes.notes.append("No port range was freed, as HTCondor is not installed here.")

    @property
    def _objection(self) -> str:
        return (
            f"a change of {', '.join(self._harmful)} could end the jobs that run here. Run again"
            " when this node has none."
        )
