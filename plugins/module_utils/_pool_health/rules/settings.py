"""Network settings that HTCondor has said it cannot use."""

from __future__ import annotations

from collections.abc import Iterator

from ..evidence import Evidence
from ..failed_calls import failed_updates
from ..findings import ANY, CRITICAL, RELOAD, RESTART, START, WARNING, Finding
from ..logs.bursts import Burst, coinciding, describe, when
from ..registration_faults import is_welcome_everywhere

_MAX_SETTINGS = 8
_LEAVE_NO_ADDRESS = {"bind_forbidden", "TCP_FORWARDING_HOST"}
_WITHOUT_AN_ADDRESS = ("daemon_down", "daemon_crashing", "ad_file_wrong", "address_unusable")
# For each signature: what is wrong, and the fix.
_PROBLEMS = {
    "bad_setting": (
        "HTCondor cannot use the value of {setting}",
        (
            "The sample line says why. Correct {setting}, which `condor_config_val -verbose` finds."
            " {restart}"
        ),
    ),
    "bad_socket_dir": (
        "A daemon cannot make its socket for the shared port",
        "Let the condor account write in DAEMON_SOCKET_DIR, or set it to auto. {restart}",
    ),
    "bad_port_range": (
        "A port range is invalid, so HTCondor ignores it",
        (
            "Set both ends of the range that the sample line names, the lower first, or neither."
            " Then run condor_reconfig."
        ),
    ),
    "no_collector": (
        "No collector is configured, so this host joins no pool",
        f"Set CONDOR_HOST or COLLECTOR_HOST. {RELOAD}",
    ),
    "bad_protocols": (
        "The enabled IP versions do not fit this host's addresses, or a peer's",
        (
            "Make ENABLE_IPV4, ENABLE_IPV6 and NETWORK_INTERFACE agree with the host's addresses,"
            " with one version that every host has. {restart}"
        ),
    ),
    "both_private": (
        "This host and a peer are both behind CCB, so neither can call the other",
        (
            "If they share a network, give them one PRIVATE_NETWORK_NAME. Otherwise one of them"
            " needs an address that the other can reach, and no CCB_ADDRESS. {restart}"
        ),
    ),
    "bind_forbidden": (
        "HTCondor may not listen at its address and port",
        (
            "Check that NETWORK_INTERFACE is an address of this host, and that HTCondor's account"
            " and SELinux may use the port. {restart}"
        ),
    ),
}


def setting_unusable(evidence: Evidence) -> Iterator[Finding]:
    if said := evidence.unreadable_settings:
        yield Finding(
            "setting_unusable",
            CRITICAL,
            f"{said.rstrip('.')}. No daemon or job can start here.",
            {"said": said},
            "Correct that setting before any condor_reconfig: a master that rereads it exits, and"
            f" its jobs end. `condor_config_val OPSYS` works once the files are sound. {START}",
        )
    restart = START if evidence.daemons == [] else RESTART
    fatal_binds = coinciding(evidence.seen("bind_forbidden"), evidence.seen("listen_failed"))
    groups: dict[tuple[str, str], list[Burst]] = {}
    for each in evidence.seen(*_PROBLEMS.keys() - {"bind_forbidden"}) + fatal_binds:
        groups.setdefault((each.signature, each.subject), []).append(each)
    for (signature, setting), lines in list(groups.items())[:_MAX_SETTINGS]:
        problem, fix = (
            text.format(setting=setting, restart=restart) for text in _PROBLEMS[signature]
        )
        is_fatal = bool({signature, setting} & _LEAVE_NO_ADDRESS) or any(
            'ERROR "' in each.sample for each in lines
        )
        echoes = failed_updates(evidence, lines) | {(echo, ANY) for echo in _WITHOUT_AN_ADDRESS}
        yield Finding(
            "setting_unusable",
            CRITICAL if is_fatal else WARNING,
            f"{problem}. It was logged {when(lines)}.",
            describe(lines),
            fix,
            passed=evidence.has_restarted_since(lines)
            or (signature == "no_collector" and is_welcome_everywhere(evidence)),
            explains=echoes if is_fatal else frozenset(),
        ).logged_in(lines)
