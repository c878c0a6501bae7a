import pytest
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._errors import InputError
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._inventory.spelling import (
    probably_meant,
)
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._inventory.variables import (
    SPECS,
    Variables,
)


def read(name, value):
    return getattr(Variables("node1", {name: value}), name)


@pytest.mark.parametrize(
    ("name", "spellings", "expected"),
    [
        ("poolnet_port", [9618, "9618", " 9618\r\n", 9618.0], 9618),
        ("poolnet_port", [None, "", " "], None),
        ("shared_port_restart", [True, "yes", "True", " ON\r", 1], True),
        ("shared_port_restart", [False, "no", None, ""], False),
        ("shared_port_implementation", ["stock", " Stock ", "STOCK\r\n"], "stock"),
        (
            "poolnet_trusted_networks",
            [
                ["192.0.2.0/24", "2001:db8::1"],
                "192.0.2.7/24, [2001:DB8::1]:22\r\n",
                ["192.0.2.0/255.255.255.0 2001:db8:0::1", "::ffff:192.0.2.0/120"],
            ],
            ["192.0.2.0/24", "2001:db8::1/128"],
        ),
        (
            "poolnet_trusted_networks",
            [
                "10.0.0.0 255.255.255.0 192.0.2.1",
                "10.0.0.0/255.255.255.0, 192.0.2.1 255.255.255.255",
                ["10.0.0.0\t0.0.0.255", "192.0.2.1"],
                ["10.0.0.0", "255.255.255.0", "192.0.2.1"],
                "10.0.0.7 netmask 255.255.255.0 192.0.2.1",
                "10.0.0.0 / 24 192.0.2.1 /32",
            ],
            ["10.0.0.0/24", "192.0.2.1/32"],
        ),
        ("poolnet_addresses", ["CM.example.org:2222", ["cm.example.org"]], ["cm.example.org"]),
        ("pool_firewall_mpi_ports", ["80, 90 - 99", [80, "90:99"], "80 90-99"], ["80", "90-99"]),
        ("pool_firewall_chain", ["inet filter INPUT", " INET  filter INPUT"], "inet filter INPUT"),
        ("poolnet_batches", [[1, "25%"], "1, 25 %"], ["1", "25%"]),
        (
            "pool_sysctl_overrides",
            [
                {"net.ipv4.ip_local_port_range": "2000\t3000", "socket_listen_backlog": "8192"},
                {"net/ipv4/ip_local_port_range": [2000, 3000], "SOCKET_LISTEN_BACKLOG": 8192},
            ],
            {"net.ipv4.ip_local_port_range": "2000 3000", "SOCKET_LISTEN_BACKLOG": "8192"},
        ),
    ],
)
def test_ordinary_spellings_give_the_clean_form(name, spellings, expected):
    assert [read(name, value) for value in spellings] == [expected] * len(spellings)


@pytest.mark.parametrize(
    ("name", "value", "hint"),
    [
        ("poolnet_port", 65536, "from 1 to 65535"),
        ("poolnet_port", True, "single word or number"),
        ("shared_port_implementation", "pyhton", "one of auto, python, stock"),
        ("shared_port_restart", "maybe", "true or false"),
        ("shared_port_metrics_file", "/tmp/a\nSHARED_PORT = /bin/sh", "absolute path"),
        ("shared_port_metrics_file", "/tmp/$(LOG)", "absolute path"),
        ("poolnet_addresses", "192.0.2.256", "not an address"),
        ("poolnet_addresses", "192.0.2", "not an address"),
        ("poolnet_trusted_networks", "255.255.255.0", "is a mask"),
        ("poolnet_trusted_networks", "10.0.0.0 255.255.0.255", "not an address"),
        ("poolnet_trusted_networks", "10.0.0.1 0.0.0.0", "one host or all"),
        ("poolnet_trusted_networks", "10.0.0.1/0.0.0.0", "one host or all"),
        ("poolnet_trusted_networks", "10.0.0.0 0xffffff00", "not an address"),
        ("poolnet_trusted_networks", "10.0.0.1-10.0.0.9", "not an address"),
        ("pool_smoke_job_commands", {"accounting_group": "{{ typo }}"}, "undefined"),
        ("poolnet_trusted_networks", "192.0.2.1};flush", "not an address"),
        ("poolnet_trusted_networks", ["192.0.2.1"] * 20001, "the limit is 20000"),
        ("pool_firewall_mpi_ports", "99-90", "not a port or a range"),
        ("pool_firewall_chain", "inet filter input;reboot", "a family, a table and a chain"),
        ("pool_sysctl_overrides", {"kernel.core_pattern": "|sh"}, "under net or fs"),
        ("pool_sysctl_overrides", {"net/../../etc/passwd": 1}, "under net or fs"),
        ("pool_sysctl_overrides", {"net.core.somaxconn": "1\nfs.x=2"}, "whole number"),
        ("pool_sysctl_overrides", {"net.ipv4.ip_local_port_range": "1 99"}, "1024 or above"),
        ("poolnet_condor_config", "condor_config", "absolute path"),
        ("shared_port_timeout", 9, "from 10 to 3600"),
        ("poolnet_batches", "0", "a number of hosts or a share"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_value_names_the_host_the_variable_and_the_fix(name, value, hint):
    with pytest.raises(InputError, match=f"^node1: {name}: .*{hint}"):
        read(name, value)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("poolnet_trusted_network", "poolnet_trusted_networks"),
        ("POOLNET_TRUSTED_NETWORKS", "poolnet_trusted_networks"),
        ("pool_firewall_trusted_networks", "poolnet_trusted_networks"),
        ("poolnet_firewall_backend", "pool_firewall_backend"),
        ("polnet_port", "poolnet_port"),
        ("poolnet_prot", "poolnet_port"),
        ("sharedport_implementation", "shared_port_implementation"),
        ("poolnet_implementation", "shared_port_implementation"),
    ],
)
def test_a_misspelt_variable_is_known_by_the_nearest_name(name, meant):
    assert probably_meant(name) == (meant, True)


@pytest.mark.parametrize(
    "name",
    ["shared_port_port", "shared_port_result", "pool_name", "pool_size", "ansible_port", "port"],
)
def test_a_users_own_variable_is_left_alone(name):
    assert probably_meant(name) is None


@pytest.mark.parametrize(
    "name",
    [
        "poolnet_gpu_worker_group",
        "poolnet_worker_group_gpu",
        "poolnet_ce_port",
        "poolnet_worker_count",
        "poolnet_storage_networks",
        "pool_firewall_nfs_ports",
        "pool_health_report_mail",
    ],
)
def test_a_name_with_a_word_of_its_own_gets_only_a_warning(name):
    assert not probably_meant(name).is_certain


def test_each_variable_has_a_reader_that_takes_its_default():
    assert {name for name in vars(Variables) if name.startswith(("pool", "shared"))} == set(SPECS)
    for name, spec in SPECS.items():
        assert (read(name, None) is None) == ("default" not in spec)
