"""discover.yml on a pool with strangers, neighbours, a worker behind CCB, and hosts that go."""

import pytest
import yaml
from lab import pool
from lab.faults import configured, meanwhile, restarted, withdraw_slot_ads
from lab.podman import shell, wait_for

DISCOVER = "ansible-playbook -i cm.example.org, poolnet.htcondor.discover"
AGAIN = "ansible-playbook -i pool-inventory.yml poolnet.htcondor.discover"
STRANGERS = {
    "-oProxyCommand=touch pwned": "10.77.0.60",
    "{{ lookup('pipe', 'touch pwned') }}": "10.77.0.61",
    "a.pool.test: {ansible_connection: local}": "10.77.0.62",
    "everyone.pool.test": "0.0.0.0",
    "itself.pool.test": "127.0.0.1",
    "gate.pool.test": "10.77.0.63",
    "node.elsewhere.test": "10.77.0.64",
}


@pytest.fixture(autouse=True)
def _installed(typed):
    assert typed("ansible-galaxy collection install --offline *.tar.gz").status == 0


def advertise(machine, address, system="LINUX"):
    at = f'"<{address}:9618?sock=startd>"'
    ad = (
        f'MyType = "Machine"\nName = "slot1@{address}"\nMachine = "{machine}"\nMyAddress = {at}\n'
        f'StartdIpAddr = {at}\nOpSys = "{system}"\nRequirements = false\n'
    )
    shell("cm", "condor_advertise UPDATE_STARTD_AD", stdin=ad)


def withdraw():
    withdraw_slot_ads("Cpus =?= undefined")


def written(folder):
    text = (folder / "pool-inventory.yml").read_text()
    inventory = yaml.safe_load(text)["all"]
    return (
        text,
        {group: its["hosts"] for group, its in inventory["children"].items()},
        inventory.get("vars"),
    )


def test_strangers_text_stands_only_in_comments_and_a_windows_worker_gets_no_login(typed, tmp_path):
    for machine, address in STRANGERS.items():
        advertise(machine, address)
    advertise("win1.pool.test", "10.77.0.70", "WINDOWS")
    try:
        assert typed(DISCOVER).status == 0
        assert (
            typed("ansible-playbook -i pool-inventory.yml poolnet.htcondor.site --tags none").status
            == 0
        )
    finally:
        withdraw()
    text, hosts, variables = written(tmp_path)
    assert hosts["central_manager"] == {
        "cm.pool.test": {"poolnet_addresses": ["10.77.0.10", "fd77::10"]}
    }
    assert list(hosts["submit"]) == ["submit1.pool.test"]
    assert list(hosts["worker"]) == ["win1.pool.test", "worker1.pool.test", "worker2.pool.test"]
    assert hosts["worker"]["win1.pool.test"]["poolnet_log_in"] is False
    assert not any(variables.values())
    assert "node.elsewhere.test (worker, 10.77.0.64)" in text
    assert ("{{" in text, (tmp_path / "pwned").exists()) == (False, False)


@pytest.mark.idle
def test_a_nat_is_known_by_the_brokers_record_and_neighbours_by_the_settings(typed, tmp_path):
    behind = "CCB_ADDRESS = $(COLLECTOR_HOST)\nNETWORK_HOSTNAME = pilot.elsewhere.test"
    with (
        configured("cm", "FLOCK_FROM = gate.pool.test, *.partner.test"),
        restarted("submit1", "FLOCK_TO = cm.partner.test"),
        restarted("worker2", behind),
    ):
        wait_for("its ad", lambda: "pilot" in shell("cm", "condor_status -af Machine"))
        wait_for("the broker's record", lambda: "on record yet" not in typed(DISCOVER).output)
        run = typed(DISCOVER)
    text, hosts, variables = written(tmp_path)
    assert list(hosts["worker"]) == ["worker1.pool.test"]
    assert variables["pool_firewall_worker_networks"] == ["10.77.0.22"]
    assert variables["pool_firewall_submit_networks"] == ["10.77.0.99", "fd77::99"]
    assert '# - "cm.partner.test"' in text
    assert "*.partner.test, which no firewall rule can match" in run.output
    pool.wait_until_formed()


@pytest.mark.idle("worker2")
def test_a_second_run_tells_who_came_and_went_and_spares_an_edited_file(typed, tmp_path):
    typed(DISCOVER)
    assert not typed(AGAIN).changed
    advertise("worker9.pool.test", "10.77.0.29")
    with meanwhile("worker2", "systemctl stop condor", "systemctl start condor"):
        run = typed(AGAIN)
        assert "Joined: worker9.pool.test.\nLeft, or down: worker2.pool.test." in run.output
        typed(DISCOVER)
    withdraw()
    text, hosts, _variables = written(tmp_path)
    assert list(hosts["worker"]) == [f"worker{n}.pool.test" for n in (1, 2, 9)]
    (tmp_path / "pool-inventory.yml").write_text(f"{text}# Mine.\n")
    assert "so it was left alone" in typed(AGAIN).output
    assert written(tmp_path)[0] == f"{text}# Mine.\n"
    assert "worker9" in (tmp_path / "pool-inventory.new.txt").read_text()
    assert "runs no collector" in typed(DISCOVER.replace("cm.", "worker1.")).output
    pool.wait_until_formed()
