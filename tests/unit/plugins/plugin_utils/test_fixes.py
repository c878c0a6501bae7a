"""pool-fixes.yml, from the real rules' findings."""

import ast
import re
from pathlib import Path

import pytest
import yaml
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health import rules
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.catalogue import (
    CATALOGUE,
    CURES,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.evidence import (
    Evidence,
    Gauge,
    Queue,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet.report import (
    build_report,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl.plan import (
    CONDOR_DEFAULTS,
)
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._errors import InputError
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._inventory.variables import (
    SPECS,
    Variables,
)
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._work.fixes import (
    earlier_fixes,
    new_fixes,
    render_fixes,
)
from sample_fleet import give, sound_pool

CONNTRACK = "net.netfilter.nf_conntrack_max"
FULL = Evidence(0, conntrack=Gauge(900, 1000))
BUSY = Evidence(0, queues=[Queue("collector", 4097, 4096)])


def file_for(evidence, earlier="", finding=None, **variables):
    members, results = sound_pool(2)
    give(results, "cm", evidence)
    for each in results["cm"]["diagnosis"]["findings"]:
        each.update(finding or {})
    report = build_report(members, results, 0)
    new = new_fixes(report, members, lambda host: Variables(host, variables))
    return render_fixes(earlier_fixes(earlier, members), new)


def values(text):
    return yaml.safe_load(text)["all"]["hosts"]


def test_a_cure_comes_with_its_reason_its_price_and_the_users_other_overrides():
    text = file_for(FULL, pool_sysctl_overrides={"fs.file-max": 9})
    assert values(text) == {
        "cm": {"pool_sysctl_overrides": {"fs.file-max": "9", CONNTRACK: "2000"}}
    }
    assert re.search(r"# Reason: conntrack_full on cm.*\n(.*\n)* +# Price: some memory", text)


def test_each_cure_of_the_catalogue_has_a_price_and_is_a_variable():
    assert {name for kind in CATALOGUE.values() for name in kind.cures} == set(CURES) <= set(SPECS)


def test_what_the_inventory_has_is_neither_repeated_nor_lowered():
    assert values(file_for(BUSY, pool_collector_children=4)) == {}


def test_a_cure_that_has_worked_stays_in_the_file():
    assert values(file_for(FULL, file_for(BUSY)))["cm"].keys() == {
        *("pool_collector_children", "pool_sysctl_overrides")
    }


def test_an_earlier_override_stays_beside_a_new_one():
    text = file_for(Evidence(0, open_files=Gauge(900, 1000)), file_for(FULL))
    assert values(text)["cm"]["pool_sysctl_overrides"].keys() == {CONNTRACK, "fs.file-max"}


@pytest.mark.parametrize("edited", ["all: {vars: {a: 1}}", "worker: {}", "[", "- a"])
def test_a_file_with_the_users_own_additions_is_not_overwritten(edited):
    with pytest.raises(InputError, match="Move it away"):
        file_for(FULL, edited)


def test_a_logs_text_is_only_ever_a_comment():
    summary = "x\n      ansible_host: {{ 1 }}\r\x85\u2028 \ufffe\udc80 y: " + "z" * 300
    text = file_for(BUSY, finding={"summary": summary})
    assert values(text) == {"cm": {"pool_collector_children": 2}}


def test_a_node_can_name_no_other_variable_and_no_unchecked_value():
    assert values(file_for(BUSY, finding={"cure": {"ansible_host": "a.test"}})) == {}
    with pytest.raises(InputError, match="pool_collector_children"):
        file_for(BUSY, finding={"cure": {"pool_collector_children": "{{ 1 }}"}})


def test_every_setting_that_a_finding_prescribes_can_be_set():
    files = [*Path(next(iter(rules.__path__))).glob("*.py")]
    engine = Path(build_report.__code__.co_filename).parents[1]
    files += [*engine.glob("fleet/*.py"), *engine.glob("logins/*.py")]
    texts = (
        node.value
        for file in files
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value
    )
    texts = [*texts, *(each.fix for each in CATALOGUE.values())]
    named = {name for text in texts for name in re.findall(r"\b[A-Z]+(?:_[A-Z0-9*]+)+\b", text)}
    with_a_variable = {*CONDOR_DEFAULTS, "COLLECTOR_QUERY_WORKERS", "SHARED_PORT_PORT"}
    with_a_variable |= {"USE_SHARED_PORT", "OUT_LOWPORT", "OUT_HIGHPORT"}
    assert len(named) > 30

    def is_settable(name):
        for value in ("True", "1", "never"):
            try:
                return Variables(
                    "h", {"poolnet_condor_settings": {name: value}}
                ).poolnet_condor_settings
            except InputError:
                continue
        return False

    unsettable = {n for n in named - with_a_variable if not is_settable(n.replace("*", "DEFAULT"))}
    # A tool's flag, a word in a log, and settings that only tell where a file is.
    assert unsettable == {"D_SECURITY", "AUTH_ERROR", "AUTH_SSL_CLIENT_CAFILE", "AUTH_SSL_*_CAFILE"}


@pytest.mark.parametrize(
    "settings",
    [
        {"STARTD": "/bin/true"},
        {"ALLOW_READ": "a\nSTARTD = /bin/true"},
        {"ALLOW_READ": "$ENV(HOME)"},
        {"ALLOW_READ": "a \\"},
        {"SEC_DEFAULT_ENCRYPTION": "sometimes"},
        {"MAX_JOBS_RUNNING": "many"},
    ],
)
def test_a_setting_that_a_daemon_might_not_survive_is_refused(settings):
    with pytest.raises(InputError, match="h: poolnet_condor_settings: "):
        _ = Variables("h", {"poolnet_condor_settings": settings}).poolnet_condor_settings
