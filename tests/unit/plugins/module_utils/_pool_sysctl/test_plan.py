"""A folder stands in for the root, since a container lacks or may not write these keys."""

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl import (
    capacity,
    model,
    plan,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl.kernel import Kernel
from ansible_collections.poolnet.htcondor.plugins.module_utils._ports import Ports
from hypothesis import given, settings
from hypothesis import strategies as st

SUBMIT = model.Workload(frozenset({"submit"}), 10000, 5000, 0, 240)
MANAGER = model.Workload(frozenset({"central_manager"}), 0, 5000, 0, 0)
AMPLE = capacity.Resources(model.WIDEST_RANGE, {9618}, None, 2**20, 2**20)


def kernel_with(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return Kernel(root)


def values(planned):
    return {name: each.value for name, each in planned.items()}


def test_a_large_submit_node(tmp_path):
    assert values(plan.plan_kernel(SUBMIT, Kernel(tmp_path), {9618}, {}, 4096)) == {
        "net.core.somaxconn": "16384",
        "net.ipv4.tcp_max_syn_backlog": "16384",
        "net.netfilter.nf_conntrack_max": "262144",
        "fs.file-max": str(32768 + 10000 * model.SYSTEM_FILES_PER_JOB),
        "net.ipv4.neigh.default.gc_thresh2": "10000",
        "net.ipv4.neigh.default.gc_thresh3": "20000",
        "net.ipv6.neigh.default.gc_thresh2": "10000",
        "net.ipv6.neigh.default.gc_thresh3": "20000",
        "net.ipv4.tcp_keepalive_time": "120",
        "net.ipv4.ip_local_port_range": "32768 60999",
        "net.ipv4.ip_local_reserved_ports": "9618",
    }


def test_htcondor_settings_are_written_only_where_the_default_falls_short():
    assert values(plan.plan_condor(SUBMIT, plan.CONDOR_DEFAULTS, {}, {}, 2**20)) == {
        "SOCKET_LISTEN_BACKLOG": "16384",
        "TCP_KEEPALIVE_INTERVAL": "120",
        "CCB_HEARTBEAT_INTERVAL": "120",
    }
    for ceiling, expected in ((2**20, "38780"), (30000, "30000")):
        planned = plan.plan_condor(MANAGER, plan.CONDOR_DEFAULTS, {}, {}, ceiling)
        assert planned["COLLECTOR_MAX_FILE_DESCRIPTORS"].value == expected


def test_nothing_is_lowered_whether_it_is_live_or_set_at_boot(tmp_path):
    kernel = kernel_with(
        tmp_path,
        {
            "proc/sys/net/core/somaxconn": "60000\n",
            "proc/sys/net/ipv4/ip_local_port_range": "1024\t50000\n",
            "proc/sys/net/ipv4/tcp_keepalive_time": "30\n",
            "usr/lib/sysctl.d/10-site.conf": "fs.file-max = 1\n",
            "etc/sysctl.d/10-site.conf": "; hides the other\r\n -fs/file-max=9000000 \r\n",
        },
    )
    planned = values(plan.plan_kernel(SUBMIT, kernel, set(), {}, 4096))
    assert planned["net.core.somaxconn"] == "60000"
    assert planned["net.ipv4.ip_local_port_range"] == "1024 60999"
    assert planned["net.ipv4.tcp_keepalive_time"] == "30"
    assert planned["fs.file-max"] == "9000000"


def test_a_value_that_the_kernel_would_refuse_at_boot_is_passed_over(tmp_path):
    text = f'{model.PORT_RANGE} = "1024 65535"\n{model.RESERVED_PORTS} = "80,443"\n'
    files = {"etc/sysctl.conf": text, "etc/sysctl.d/a.conf": f"{model.RESERVED_PORTS} = 8080"}
    kernel = kernel_with(tmp_path, files)
    assert plan.reserved_at_boot(kernel) == {8080}
    assert plan.plan_kernel(SUBMIT, kernel, set(), {}, 0)[model.PORT_RANGE].value == "32768 60999"


@pytest.mark.parametrize(("enabled", "last"), [("yes", "sysctl.conf"), ("no", "foo.conf")])
def test_later_files_include_ufws_while_it_is_on(tmp_path, enabled, last):
    names = ("etc/sysctl.d/50-a.conf", "run/sysctl.d/foo.conf", "etc/ufw/sysctl.conf")
    files = dict.fromkeys(names, "net.core.somaxconn=1") | {
        "etc/ufw/ufw.conf": f"ENABLED={enabled}"
    }
    found = kernel_with(tmp_path, files).assignments("net.core.somaxconn")
    assert (found[0].after_ours, found[-1].after_ours, found[-1].file.name) == (False, True, last)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 40000), st.sets(st.integers(1, 65535), max_size=20))
def test_the_derived_range_fits_any_workload_that_the_widest_range_fits(jobs, reserved):
    workload = SUBMIT._replace(running_jobs=jobs)

    def fits(ports):
        resources = AMPLE._replace(port_range=ports, reserved=reserved)
        return capacity.job_limit(workload, resources).jobs >= jobs

    assert fits(model.port_range(workload, reserved)[0]) == fits(model.WIDEST_RANGE)


@pytest.mark.parametrize(
    ("workload", "resources", "message"),
    [
        (SUBMIT._replace(running_jobs=40000), AMPLE, "near 31741 running jobs.* port range"),
        (SUBMIT, AMPLE._replace(schedd_descriptors=4096), "near 2252 running jobs.* schedd's 4096"),
        (SUBMIT, AMPLE._replace(condor_range=("LOWPORT", Ports(9600, 9700))), "near 48 .* LOWPORT"),
        (MANAGER, AMPLE._replace(collector_descriptors=10240), "near 1194 nodes"),
        (
            model.Workload(frozenset({"worker"}), 0, 9, 64, 0),
            AMPLE._replace(condor_range=("LOWPORT", Ports(9600, 9700))),
            "needs 325 outbound ports",
        ),
    ],
)
def test_a_workload_that_cannot_fit_is_refused_with_the_first_limit(workload, resources, message):
    with pytest.raises(NodeError, match=message):
        capacity.require_fit(workload, resources)
