"""How others find this host and stay connected to it: its address, CCB and keepalive."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from ..._cedar.sinful import Address, Sinful
from ..evidence import SHARED_PORT, Evidence
from ..findings import ANY, CRITICAL, INFO, INTERFACE_FIX, RESTART, WARNING, Finding
from ..logs.bursts import LASTING_SECONDS, describe, is_lasting, last_time, latest, when

_MASTER_REREADS = 420  # seconds in which a master has read the address of a new shared port daemon


def ad_file_wrong(evidence: Evidence) -> Iterator[Finding]:
    addresses, lines = evidence.addresses, evidence.seen("no_ad_file")
    path = evidence.settings.ad_file if evidence.settings else ""
    listening = {
        each.local.port
        for each in evidence.connections
        if each.is_listening and evidence.daemon_with(each) == SHARED_PORT
    }
    port = addresses.shared.primary.port if addresses and addresses.shared else 0
    facts = {"ad_file": path, **describe(lines)}
    if addresses and addresses.shared is None:
        summary = f"{path} is missing or has no address, so no new daemon or job can start."
        echoes = frozenset({("address_unusable", "master")})
        yield Finding("ad_file_wrong", CRITICAL, summary, facts, explains=echoes).logged_in(lines)
    elif port and listening and port not in listening:
        summary = f"{path} gives port {port}, but the shared port is {min(listening)}."
        yield Finding("ad_file_wrong", CRITICAL, summary, facts).logged_in(lines)
    elif lines:
        summary = f"A daemon could not read the shared port's address {when(lines)}."
        # Other daemons try again a minute later, but a job cannot start without it.
        is_harmful = is_lasting(lines) or any(
            each.daemon in {"shadow", "starter"} or "Will retry" not in each.sample
            for each in lines
        )
        yield Finding(
            "ad_file_wrong",
            WARNING if is_harmful else INFO,
            summary,
            facts,
            passed=addresses is not None or not is_harmful,
        ).logged_in(lines)


def address_unusable(evidence: Evidence) -> Iterator[Finding]:
    addresses, settings = evidence.addresses, evidence.settings
    if addresses is None or addresses.shared is None or settings is None:
        return
    primary = addresses.shared.primary
    facts = {"advertised": str(addresses.shared)}
    chooser = addresses.chosen_by.get(
        addresses.foreign[0] if addresses.foreign else primary.host, ""
    )
    if not primary.port:
        summary = "This host advertises port 0, which nobody can connect to."
        fix = f"Set SHARED_PORT_PORT (poolnet_port). {RESTART}"
        yield Finding("address_unusable", CRITICAL, summary, facts, fix)
    elif addresses.foreign and not settings.forwarding_host:
        summary = f"This host advertises {addresses.foreign[0]}, which it does not have. {chooser}"
        yield Finding("address_unusable", CRITICAL, summary, facts, INTERFACE_FIX)
    elif addresses.foreign and any(str(primary) in each for each in evidence.last_words.values()):
        summary = f"This host advertises {primary}, where its daemons do not find their master."
        echoes = frozenset({("daemon_down", ANY), ("daemon_crashing", ANY)})
        yield Finding(
            "address_unusable",
            CRITICAL,
            f"{summary} {chooser}",
            facts,
            "Have TCP_FORWARDING_HOST name an address whose port is forwarded here, also for calls"
            f" from this host, or remove it. {_restart_by_loopback(evidence, addresses.master)}",
            explains=echoes | {("peer_unreachable", primary.host)},
        )
    elif primary.is_loopback and "COLLECTOR" not in settings.daemon_list:
        summary = f"This host advertises {primary.host}, which no other host can reach. {chooser}"
        yield Finding("address_unusable", CRITICAL, summary, facts, INTERFACE_FIX)
    elif addresses.master is None or not addresses.master.primary.port:
        ages = (each.age for each in evidence.daemons or () if each.name == SHARED_PORT)
        yield Finding(
            "address_unusable",
            INFO if any(age < _MASTER_REREADS for age in ages) else WARNING,
            "The master advertises port 0 or no address, so tools such as condor_reconfig cannot"
            " reach it. That lasts up to six minutes after it restarts the shared port daemon.",
            {"advertised": str(addresses.master or "")},
            "Wait: the master reads its address again by itself, and jobs are not affected.",
            subject="master",
        )


def _restart_by_loopback(evidence: Evidence, master: Sinful | None) -> str:
    """Tools call the master at the address that it advertises, and so do not reach it either."""
    steady = {each.name for each in evidence.daemons or () if each.age >= LASTING_SECONDS}
    if master is None or steady & {"startd", "schedd"}:  # These may have jobs.
        return RESTART
    port = (evidence.settings and evidence.settings.port) or master.primary.port
    own = Sinful(Address("127.0.0.1", port), {"sock": master.endpoint} if master.endpoint else {})
    return (
        "It takes a restart of HTCondor, and tools reach this master only by loopback:"
        f" `condor_restart -peaceful -master -addr {shlex.quote(str(own))}`."
    )


def ccb_unregistered(evidence: Evidence) -> Iterator[Finding]:
    settings, lines = evidence.settings, evidence.seen("ccb_failed")
    shared = evidence.addresses.shared if evidence.addresses else None
    facts = describe(lines)
    broker = latest(lines).subject if lines else ""
    fix = (
        "Check that this host reaches CCB_ADDRESS and may register there, and after a change to it"
        " run condor_reconfig. Only the stock daemon registers: leave shared_port_implementation"
        " at auto, and run site.yml."
    )
    # A broker does not register with itself.
    is_client = settings and settings.ccb_address and "COLLECTOR" not in settings.daemon_list
    if settings and is_client and shared and not shared.is_behind_ccb:
        summary = f"CCB_ADDRESS is {settings.ccb_address}, but this host is not registered there."
        yield Finding(
            "ccb_unregistered",
            CRITICAL,
            summary,
            {"advertised": str(shared), **facts},
            fix,
            subject=broker,
        ).logged_in(lines)
    elif lines:
        summary = f"The connection to the CCB broker failed {when(lines)}."
        is_back = last_time(evidence.seen("ccb_registered")) > last_time(lines)
        is_back |= settings is not None and not settings.ccb_address  # It needs no broker now.
        yield Finding(
            "ccb_unregistered", WARNING, summary, facts, fix, is_back, subject=broker
        ).logged_in(lines)


def keepalive_too_long(evidence: Evidence) -> Iterator[Finding]:
    settings, timeout = evidence.settings, evidence.nat_idle_timeout
    if settings and timeout:
        # 0 leaves keepalive to the kernel, and less turns it off.
        keepalive = settings.keepalive or evidence.kernel.get("net.ipv4.tcp_keepalive_time", 0)
        timers = {"TCP_KEEPALIVE_INTERVAL": keepalive}
        if settings.ccb_address:
            timers["CCB_HEARTBEAT_INTERVAL"] = settings.ccb_heartbeat
        if late := {name: value for name, value in timers.items() if not 0 < value < timeout}:
            said = (f"{name} is {f'{s} s' if s > 0 else 'off'}" for name, s in late.items())
            yield Finding(
                "keepalive_too_long",
                WARNING,
                f"The NAT forgets an idle connection after {timeout} s, and {' and '.join(said)}.",
                {"nat_idle_timeout": timeout, **late},
            )
    if lines := evidence.seen("ccb_silent"):
        facts = describe(lines)
        summary = (
            f"The connection to the CCB broker died silently, last at {facts['last']}. A NAT or a"
            " firewall that forgets idle connections does that."
        )
        yield Finding("keepalive_too_long", WARNING, summary, facts).logged_in(lines)
