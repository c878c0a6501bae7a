"""Each rule on a sound host with one thing changed."""

import dataclasses
import re
import types
from pathlib import Path

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.sinful import (
    Address,
    find_sinful,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.drain import Drain
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.waiting_edits import Edit
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.sockets import (
    ESTABLISHED,
    LISTENING,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.catalogue import (
    CATALOGUE,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.credentials import facts
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.evidence import (
    Addresses,
    Daemon,
    Evidence,
    Gauge,
    Negotiators,
    Owner,
    Queue,
    Settings,
    Stranded,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.host.ports import (
    PortBudget,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.host.tcp import (
    SYN_SENT,
    Connection,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.host.watch import Stall
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.bursts import (
    Burst,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.rules.registry import (
    RULES,
    diagnose,
    rules_in,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._ports import Ports
from ansible_collections.poolnet.htcondor.plugins.module_utils._probe.prober import Result, Target
from sample_fleet import refusing, registration

NOW = 1_700_000_000
HERE, PEER = Address("192.0.2.1", 9618), Address("192.0.2.7", 9618)
OWN = find_sinful("<192.0.2.1:9618?sock=master>")
LISTENER = Connection(HERE, Address("0.0.0.0", 0), LISTENING, inode=1, unsent=4096)
CALL = Connection(Address(HERE.host, 40000), PEER, ESTABLISHED, inode=2, bytes_received=9)
BUDGET = PortBudget(Ports(32768, 60999), "the kernel", False, 28232, 900, need_at_most=20005)
SOUND = Evidence(
    NOW,
    connections=[LISTENER, CALL._replace(silent_seconds=200)],
    owners={1: Owner(5, "shared_port", is_daemon=True), 2: Owner(6, "schedd", is_daemon=True)},
    kernel={"net.core.somaxconn": 4096, "net.ipv4.tcp_keepalive_time": 7200},
    conntrack=Gauge(500, 1000),
    open_files=Gauge(500, 1000),
    settings=Settings(),
    daemons=[Daemon("schedd", 6, descriptors=500, descriptor_limit=1000)],
    queues=[Queue("schedd", 300, 4096)],
    probes=[Result(Target(HERE, "schedd"), "answered", 3)],
    addresses=Addresses(OWN, OWN),
    ports=BUDGET,
)


def advertising(address):
    return {"addresses": Addresses(find_sinful(address), OWN)}


def logged(signature, *ages, subject=PEER.host, amount=5, log="SchedLog"):
    lines = [
        Burst(signature, subject, log, 1, amount, NOW - age, NOW - age, detail="9618")
        for age in ages
    ]
    return {"bursts": lines}


def unproven(*calls):
    """Logins that failed, each as its log and the peer in HTCondor's words."""
    lines = []
    for log, peer in calls:
        said = f"SECMAN: required authentication with {peer} failed, so aborting command X."
        lines += [
            Burst("we_are_unproven", peer.split()[-1], log, 1, 0, NOW - 30, NOW - 30, said),
            Burst("methods_failed", "", log, 1, 0, NOW - 30, NOW - 30),
        ]
    return {"bursts": lines}


def asked(*verdicts, outcome="answered", **more):
    """The startd's registration with its first collector, and with any others."""
    hosts = (PEER.host, "192.0.2.8")
    return {
        "registrations": [
            registration(v, outcome, collector=h, **more) for v, h in zip(verdicts, hosts)
        ]
    }


def token_ending(seconds):
    expiry = facts.Expiry("token", "/t", "", NOW + seconds, is_for_calls=True, is_for_callers=False)
    return {"credentials": facts.Credentials(("IDTOKENS",), (expiry,))}


def found(changes):
    """Each finding as id:severity, with +id for each of its echoes."""
    return " ".join(
        f"{each.id}:{'passed' if each.passed else each.severity}"
        + "".join(f"+{echo.id}" for echo in each.echoes)
        for each in diagnose(dataclasses.replace(SOUND, **changes))
    )


FOREIGN = {"addresses": Addresses(OWN, OWN, (HERE.host,))}
MASTER_AT_PORT_0 = {"addresses": Addresses(OWN, find_sinful("<192.0.2.1:0>"))}
BEHIND_CCB = {"settings": Settings(ccb_address="cm.example.org")}
STRANGER = Owner(77, "condor_shared_p")
DIALLING = CALL._replace(state=SYN_SENT, retries=3)
OTHER_PORT = LISTENER._replace(local=Address(HERE.host, 9619), inode=3)
BOTH = SOUND.owners | {3: STRANGER}
SQUATTED = {"settings": Settings(port=9618), "owners": {1: Owner(77, "nc")}}
CLOSED = {"probes": [Result(Target(HERE, "schedd"), "closed", 0)]}
SILENT_SCHEDD = {"probes": [Result(Target(HERE, "schedd"), "silent", 10)]}
EDITED = {"waiting_edits": [Edit("PREEMPT", "a file, line 1")]}
STOPPED_COLLECTOR = {"daemons": [Daemon("collector", 6, is_stopped=True)]}
REFUSED_BEFORE = unproven(("StartLog", f"collector {PEER.host}"))
CASES = [
    ("", {}),
    ("endpoint_busy:critical", {"queues": [Queue("schedd", 4097, 4096)]}),
    ("endpoint_busy:warning", {"queues": [Queue("schedd", 3500, 4096)]}),
    ("endpoint_busy:warning", logged("dropped", 200, subject="schedd_1_abcd")),
    ("endpoint_busy:passed", logged("released", 5, subject="schedd_1_abcd", amount=0)),
    ("daemon_stopped:critical", {"daemons": [Daemon("schedd", 6, is_stopped=True)]}),
    ("daemon_silent:critical", {"probes": [Result(Target(HERE, "schedd"), "silent", 10)]}),
    ("daemon_down:critical", {"probes": [Result(Target(HERE, "schedd"), "closed", 0)]}),
    (
        "endpoint_busy:critical",
        {
            "queues": [Queue("collector", 9, 8)],
            "probes": [Result(Target(HERE, "negotiator"), "silent", 10)],
        },
    ),
    ("daemon_down:critical", {"daemons": []}),
    ("ports_exhausted:warning", {"ports": BUDGET._replace(used=23000)}),
    ("ports_exhausted:warning", {"ports": BUDGET._replace(size=101, used=0, is_condors=True)}),
    ("ports_exhausted:critical", {"ports": BUDGET._replace(used=28232)}),
    ("ports_exhausted:critical", logged("no_local_port", 2)),
    ("ports_exhausted:passed", logged("no_local_port", 60)),
    (
        "ports_exhausted:warning",
        logged("no_local_port", 60) | {"ports": BUDGET._replace(is_condors=True)},
    ),
    ("shared_port_bypassed:info", {"bypassing": {"had": [51450]}}),
    ("peer_unreachable:warning", logged("timed_out", 100)),
    ("peer_unreachable:passed", logged("timed_out", 300)),
    (
        "peer_unreachable:warning",
        logged("timed_out", 300) | {"connections": [LISTENER, CALL._replace(local=HERE)]},
    ),
    ("peer_unreachable:warning", {"connections": [CALL._replace(state=SYN_SENT, retries=3)]}),
    ("", {"connections": [CALL._replace(state=SYN_SENT)]}),
    ("", {"connections": [CALL._replace(state=SYN_SENT, retries=3, inode=99)]}),
    # The other HTCondor's connection to that peer says nothing of ours.
    ("peer_unreachable:warning", logged("timed_out", 300) | {"owners": {2: STRANGER}}),
    ("receiver_stalled:warning", {"stalls": [Stall(CALL, False, 0, 5)]}),
    ("receiver_stalled:info", {"stalls": [Stall(CALL, False, 0, 5)], "owners": {2: STRANGER}}),
    ("collector_unreachable:critical", logged("update_failed", 400, 100)),
    ("collector_unreachable:passed", logged("update_failed", 550, 250)),
    ("collector_unreachable:passed", logged("update_failed", 100)),
    (  # Another port of that host answers, which says nothing of the collector's.
        "collector_unreachable:critical",
        logged("update_failed", 550, 250)
        | {"connections": [CALL._replace(remote=PEER._replace(port=9619))]},
    ),
    ("collector_unreachable:critical", logged("update_failed", 9) | {"connections": [DIALLING]}),
    ("port_taken:critical", SQUATTED),
    ("port_taken:critical+daemon_down", SQUATTED | {"daemons": []}),
    ("port_taken:critical+daemon_down+ad_file_wrong", SQUATTED | advertising("") | CLOSED),
    (  # It is not the shared port that is taken, so it explains no other daemon's silence.
        "port_taken:critical daemon_silent:critical",
        logged("listen_failed", 30, subject="51450") | SILENT_SCHEDD,
    ),
    ("port_taken:passed", logged("listen_failed", 30, subject="9618")),
    ("", {"settings": Settings(port=9619), "connections": [LISTENER, OTHER_PORT], "owners": BOTH}),
    ("authentication_failed:warning", logged("caller_unproven", 5)),
    ("authentication_failed:passed", logged("caller_unproven", 5, subject=HERE.host)),
    ("permission_denied:warning", logged("we_are_denied", 5)),
    ("name_unresolved:critical", logged("collector_unresolved", 305, 5)),
    ("setting_unusable:warning", logged("bad_port_range", 5)),
    ("peer_unreachable:critical+daemon_silent", logged("timed_out", 5) | SILENT_SCHEDD),
    (
        "daemon_stopped:critical+collector_unreachable",
        logged("update_failed", 305, 5, subject=HERE.host) | STOPPED_COLLECTOR,
    ),
    (
        "daemon_stopped:critical collector_unreachable:critical",
        logged("update_failed", 305, 5) | STOPPED_COLLECTOR,
    ),
    ("listen_overflow:critical", {"new_drops": {1: 4}}),
    ("listen_overflow:passed", {"connections": [LISTENER._replace(drops=9)]}),
    ("backlog_capped:warning", {"kernel": {"net.core.somaxconn": 128}}),
    ("descriptors_low:warning", {"daemons": [Daemon("schedd", 6, False, 700, 1000)]}),
    ("descriptors_low:critical", {"daemons": [Daemon("schedd", 6, False, 790, 1000)]}),
    ("descriptors_low:warning", {"open_files": Gauge(850, 1000)}),
    ("conntrack_full:critical", {"conntrack": Gauge(990, 1000)}),
    ("ad_file_wrong:critical", advertising("")),
    ("ad_file_wrong:critical", advertising("<192.0.2.1:9620>")),
    ("ad_file_wrong:passed", logged("no_ad_file", 5)),
    ("address_unusable:critical", advertising("<192.0.2.1:0>")),
    ("address_unusable:critical", advertising("<127.0.1.1:9618>")),
    ("address_unusable:critical", FOREIGN),
    ("", FOREIGN | {"settings": Settings(forwarding_host=HERE.host)}),
    (
        "address_unusable:critical+daemon_down",
        FOREIGN
        | CLOSED
        | {"settings": Settings(forwarding_host=HERE.host), "last_words": {"schedd": str(OWN)}},
    ),
    ("address_unusable:warning", MASTER_AT_PORT_0),
    ("address_unusable:info", MASTER_AT_PORT_0 | {"daemons": [Daemon("shared_port", 5, age=60)]}),
    ("ccb_unregistered:critical", BEHIND_CCB),
    ("", BEHIND_CCB | advertising("<192.0.2.1:9618?CCBID=192.0.2.9:9618#4>")),
    ("keepalive_too_long:warning", {"nat_idle_timeout": 240}),
    ("keepalive_too_long:warning", {"nat_idle_timeout": 900, "settings": Settings(keepalive=0)}),
    ("keepalive_too_long:warning", {"nat_idle_timeout": 900, "settings": Settings(keepalive=-1)}),
    ("", {"nat_idle_timeout": 900}),
    ("dns_slow:warning", logged("slow_dns", 5)),
    ("", asked("ACCEPTED")),
    ("not_in_pool:critical", asked("BROKEN")),
    (
        "authentication_failed:passed",
        asked("ACCEPTED") | logged("we_are_unproven", 30, subject="192.0.2.99"),
    ),
    (
        "authentication_failed:critical",
        asked("ACCEPTED") | logged("we_are_unproven", 200, 100, 30, subject="192.0.2.99"),
    ),
    # A collector that is no longer configured. Only the master's and the startd's calls tell.
    ("authentication_failed:passed", asked("ACCEPTED") | unproven(("MasterLog", "collector old"))),
    (
        "authentication_failed:passed",
        asked("ACCEPTED") | unproven(("StartLog", "collector old"), ("SchedLog", "collector old")),
    ),
    (
        "authentication_failed:warning",
        asked("ACCEPTED") | unproven(("StartLog", "collector old"), ("SchedLog", "collector far")),
    ),
    ("authentication_failed:warning", asked("ACCEPTED") | unproven(("StartLog", "schedd ap"))),
    ("authentication_failed:critical", asked("UNKNOWN") | unproven(("StartLog", "collector old"))),
    ("", asked("UNKNOWN")),
    ("name_unresolved:critical", asked("UNRESOLVED")),
    ("collector_unreachable:critical", asked("UNREACHABLE", outcome="refused")),
    ("collector_unreachable:warning", asked("UNREACHABLE", "ACCEPTED", outcome="dropped")),
    ("collector_unreachable:passed", asked("ACCEPTED") | logged("update_failed", 400, 100)),
    (  # A pool to which the schedd flocks; and a collector that is no longer configured.
        "collector_unreachable:warning",
        asked("ACCEPTED") | logged("update_failed", 400, 100, subject="192.0.2.99"),
    ),
    (
        "collector_unreachable:passed",
        asked("ACCEPTED") | logged("update_failed", 400, 100, subject="192.0.2.99", log="StartLog"),
    ),
    ("path_mtu:critical", asked("UNREACHABLE", outcome="mtu")),
    (
        "authentication_failed:critical+collector_unreachable",
        asked("UNPROVEN") | logged("update_failed", 400, 100),
    ),
    ("authentication_failed:warning", asked("UNPROVEN", is_listed=True)),
    ("", token_ending(15 * 86400)),
    ("credential_expiring:warning", token_ending(13 * 86400)),
    ("", token_ending(13 * 86400) | {"expiry_warning_days": 12}),
    ("credential_expired:warning", token_ending(-5) | {"expiry_warning_days": 0}),
    ("authentication_failed:critical+credential_expired", token_ending(-5) | asked("UNPROVEN")),
    # What the collector does now counts, and not a login that it refused before.
    (
        "collector_unreachable:warning authentication_failed:passed",
        asked("UNREACHABLE", "ACCEPTED", outcome="refused") | REFUSED_BEFORE,
    ),
    ("permission_denied:critical authentication_failed:passed", asked("DENIED") | REFUSED_BEFORE),
    ("authentication_failed:critical+not_in_pool", asked("UNLISTED") | REFUSED_BEFORE),
    ("permission_denied:critical", asked("DENIED")),
    ("daemon_down:critical authentication_failed:passed", {"daemons": []} | REFUSED_BEFORE),
    (
        "daemon_down:critical permission_denied:passed",
        {"daemons": []} | logged("we_are_denied", 99, 5),
    ),
    (
        "permission_denied:warning",
        {"registrations": [registration("DENIED", daemon="master"), registration("ACCEPTED")]},
    ),
    ("not_in_pool:critical", asked("UNLISTED")),
    ("not_in_pool:critical", asked()),
    ("daemon_silent:critical+not_in_pool", asked("UNLISTED") | SILENT_SCHEDD),
    ("", {"negotiators": Negotiators(["cm"], [], ["cm2"])}),
    ("", {"negotiators": Negotiators(["cm", "cm2"], [], [])}),
    ("negotiator_rivalled:warning", {"negotiators": Negotiators(["cm", "cm2"], ["cm"], [])}),
    ("negotiator_missing:critical", {"negotiators": Negotiators([], [], ["cm"])}),
    (
        "daemon_down:critical+negotiator_missing",
        {"negotiators": Negotiators([], [], []), "absent": {"had": "Hold"}},
    ),
    ("daemon_down:warning", {"absent": {"defrag": "Dead"}}),
    ("jobs_stranded:warning", {"stranded": [Stranded("w7", PEER.host, ["7.0"])]}),
    ("jobs_lost:warning", logged("job_lost", 5)),
    ("jobs_lost:warning", logged("shadow_stayed_away", 5)),
    ("", logged("job_cut_off", 5)),  # On a live host the queue tells.
    ("transfers_failing:warning", logged("transfer_failed", 300, 200, 100)),
    ("transfers_failing:passed", logged("transfer_failed", 100)),
    ("firewall_not_enforcing:info", {"deployed": {"firewall": "observing"}}),
    ("", {"deployed": {"firewall": "nftables"}}),
    ("daemon_crashing:warning", logged("daemon_ended", 300, 200, subject="SCHEDD")),
    ("daemon_crashing:critical+daemon_down", logged("daemon_ended", 5, subject="SCHEDD") | CLOSED),
    (
        "daemon_crashing:critical",
        logged("daemon_ended", 30, 15, subject="SCHEDD")
        | {"daemons": [Daemon("schedd", 6, age=2)]},
    ),
    ("daemon_crashing:warning", logged("handoffs_died", 5)),
    (
        "starters_failing:critical",
        {"bursts": [Burst("starter_failed", "", "StartLog", 5, 0, NOW - 9, NOW)]},
    ),
    ("", logged("starter_failed", 5)),
    ("disk_full:critical", {"full_folders": {"LOG": "/var/log/condor"}}),
    ("disk_full:critical+daemon_down", {"full_folders": {"LOG": "/var/log/condor"}, "daemons": []}),
    ("setting_unusable:critical", {"unreadable_settings": "Line 3 is wrong"}),
    ("peer_refused:info", {"refused": [PEER.host]} | logged("refused", 200, 100, 5)),
    ("edits_waiting:warning", EDITED),
    ("drift:warning", {"drift": ["a key differs"]}),
    ("drift:warning", {"overridden": ["a setting differs"]}),
    ("summary_not_published:info", {"cron_list_at": "a file, line 1"}),
    ("draining:info", {"drain": Drain("draining")}),
    ("draining:info", {"drain": Drain("draining", NOW + 1)}),
    ("", {"drain": Drain("draining", NOW - 1)}),
    ("retired:info", {"drain": Drain("retired"), "daemons": []}),
    ("callers_refused:info", {"callers": refusing("198.51.100.7").callers}),
    ("restart_pending:info", {"pending_restart": ["the port differs"]}),
]


@pytest.mark.parametrize(("expected", "changes"), CASES)
def test_one_change(expected, changes):
    assert found(changes) == expected


def test_every_rule_has_a_case_and_an_entry_in_the_catalogue():
    assert {expected.partition(":")[0] for expected, _changes in CASES} - {""} == set(RULES)
    assert set(RULES) <= set(CATALOGUE)


def test_no_advice_ends_a_job():
    engine = Path(__file__).parents[6] / "plugins/module_utils/_pool_health"
    harmful = re.compile(
        r"condor_(vacate|rm|hold|off|drain)|condor_restart(?! -peaceful)|systemctl (restart|stop)"
        r"|[Rr]estart HTCondor|lower MAX_JOBS"
    )
    for file in engine.rglob("*.py"):
        assert not harmful.search(re.sub(r'"\s+f?"', "", file.read_text())), file


@pytest.mark.parametrize(("age", "is_skipped"), [(30, True), (500, False)])
def test_no_reconfig_is_advised_for_a_collector_that_htcondor_skips(age, is_skipped):
    evidence = dataclasses.replace(SOUND, **asked("UNLISTED"))
    address = evidence.registrations[0].address
    said = f"Skipping update to collector <{address}> which has timed out in the past"
    lines = Burst("update_failed", address.host, "SchedLog", 1, 0, NOW - age, NOW - age, said)
    found = diagnose(dataclasses.replace(evidence, bursts=[lines]))[0]
    assert (found.id, "skips" in found.summary) == ("not_in_pool", is_skipped)
    assert ("Run condor_reconfig" in found.fix) != is_skipped


def test_no_reconfig_is_advised_while_it_would_do_harm():
    evidence = dataclasses.replace(SOUND, **EDITED, **asked("UNLISTED"))
    cautioned = [each.id for each in diagnose(evidence) if each.fix.startswith("Send no reconfig")]
    assert cautioned == ["not_in_pool"]


@pytest.mark.parametrize(("probes", "is_blocked"), [({}, False), (SILENT_SCHEDD, True)])
def test_a_schedd_that_dials_and_still_answers_is_not_blocked(probes, is_blocked):
    [finding] = diagnose(dataclasses.replace(SOUND, connections=[DIALLING], **probes))
    assert bool(finding.cure) == is_blocked


def test_the_program_that_has_the_port_is_named():
    [finding] = diagnose(dataclasses.replace(SOUND, **SQUATTED))
    assert finding.summary.startswith("nc (pid 77) has port 9618")


@pytest.mark.parametrize(("age", "is_in_doubt"), [(100, True), (300, False)])
def test_one_failed_update_is_in_doubt_until_the_collector_answers(age, is_in_doubt):
    [finding] = diagnose(dataclasses.replace(SOUND, **logged("update_failed", age)))
    assert bool(finding.doubt) == is_in_doubt


def test_every_file_of_rules_is_in_the_registry():
    files = {path.stem for path in Path(diagnose.__code__.co_filename).parent.glob("*.py")}
    assert {rule.__module__.rpartition(".")[2] for rule in RULES.values()} == files - {"registry"}


def module_of(source):
    module = types.ModuleType("sample")
    exec(source, vars(module))
    return module


@pytest.mark.parametrize(
    "source",
    [
        "def rule(evidence): return []",
        "def rule(evidence, more): yield",
        "async def rule(evidence): yield",
        "class Rule: pass",
    ],
)
def test_a_rule_that_cannot_be_used_is_an_error(source):
    with pytest.raises(TypeError, match="must take evidence and yield findings"):
        rules_in(module_of(source))


def test_a_rule_with_the_name_of_another_is_an_error():
    with pytest.raises(TypeError, match="name of another"):
        rules_in(*(module_of("def rule(evidence): yield") for _ in range(2)))


def test_a_rule_that_gives_another_id_is_an_error(monkeypatch):
    monkeypatch.setitem(RULES, "misnamed", RULES["drift"])
    with pytest.raises(TypeError, match="misnamed"):
        found({"drift": ["a key differs"]})
