"""The figures that come from real nodes, over SSH, with Ansible's default settings."""

import functools
import ipaddress
import json
import re
import time
from statistics import median

from daemon.rig.tools import TOOLS
from lab import pool
from lab.measure import ssh_commands
from lab.podman import shell
from package.copies import succeed

from .ratio import ratio_row

ROUNDS = 3
# Set aside for benchmarks. They only ever go into rules: --limit keeps Ansible from these hosts.
UNUSED = ipaddress.ip_network("198.18.0.0/15")
CUT_OFF = "--extra-vars=pool_firewall_allow_cut_off=true"  # only in runs that are not measured


def run(playbook, *arguments, inventory=pool.INVENTORY, **settings):
    return succeed("ansible-playbook", "-i", inventory, playbook, *arguments, **settings)


def seconds(playbook, *arguments, changes=False, **options):
    started = time.monotonic()
    done = run(playbook, *arguments, **options)
    taken = time.monotonic() - started
    assert bool(done.changed) == changes, done.output
    return taken


def usual_seconds(playbook, *arguments, **options):
    return median(seconds(playbook, *arguments, **options) for _ in range(ROUNDS))


@functools.cache
def converged_lab():
    pool.up()
    run("site.yml")


def grown_inventory(size):
    """The lab's, with workers that do not exist. No two of their addresses merge into a network."""
    numbers = range(size - len(pool.POOL))
    more = "".join(f"w{number} ansible_host={UNUSED[2 * number + 1]}\n" for number in numbers)
    path = pool.STATE / f"hosts-{size}.ini"
    path.write_text(f"{pool.INVENTORY.read_text()}[worker]\n{more}")
    return path


def operations(table):
    """Each time that Ansible runs ssh, sftp or scp, its search for a Python included."""
    converged_lab()
    real = f"--limit={','.join(node.name for node in pool.POOL)}"
    keys = ("tcp_syn_retries", "tcp_retries2", "tcp_fin_timeout", "tcp_keepalive_probes")
    more_keys = ("-e", str({"pool_sysctl_overrides": {f"net.ipv4.{key}": 9 for key in keys}}))
    cases = {
        "4 hosts": (4, (), {}),
        "2,000 hosts and more keys": (2000, more_keys, {}),
        "4 hosts, pipelining turned off": (4, (), {"ANSIBLE_PIPELINING": "false"}),
    }
    for label, (size, arguments, settings) in cases.items():
        inventory = grown_inventory(size)
        inventory.write_text(re.sub("ansible_python_interpreter=.*", "", inventory.read_text()))
        run("site.yml", real, CUT_OFF, *arguments, inventory=inventory)
        done = run("site.yml", real, "-vvv", *arguments, inventory=inventory, **settings)
        assert not done.changed
        counts = ssh_commands(done)
        assert len(counts) == len(pool.POOL)
        figures = {"first": min(counts.values()), "figure": max(counts.values())}
        table.row(f"SSH commands, fewest and most: {label}", figures, "{}")


def one_host_of_many(table):
    converged_lab()
    for host in ("worker1", "cm"):
        arguments = ("site.yml", f"--limit={host}", "--tags=firewall")
        taken = []
        for inventory in map(grown_inventory, (5000, 50)):
            run(*arguments, CUT_OFF, inventory=inventory)
            taken.append(usual_seconds(*arguments, inventory=inventory))
        ratio_row(table, f"s for --limit {host}, of 5,000 hosts / of 50", *taken)


def beside_ansible_posix(table):
    converged_lab()
    tags = ("--limit=submit1", "--tags=sysctl,firewall")
    run("playbooks/remove.yml", *tags)
    shell("submit1", "systemctl start firewalld")
    peers = [address for node in pool.POOL for address in (node.ipv4, node.ipv6)]
    trusted = [str(UNUSED[2 * number + 1]) for number in range(50 - len(peers))]
    ours = ("site.yml", *tags, "-e", str({"poolnet_trusted_networks": trusted}))
    our_times = [seconds(*ours, changes=True), usual_seconds(*ours)]
    written = shell("submit1", "cat /etc/sysctl.d/90-poolnet.conf")
    run("playbooks/remove.yml", *tags, CUT_OFF)
    theirs = [posix_playbook(dict(re.findall(r"(?m)^([\w.]+) = (.*)", written)), peers + trusted)]
    settings = {
        "ANSIBLE_COLLECTIONS_PATH": str(TOOLS / "peers"),
        "ANSIBLE_PIPELINING": "true",  # as ours has
    }
    their_times = [seconds(*theirs, changes=True, **settings), seconds(*theirs, **settings)]
    for label, *times in zip(("first run", "converged"), their_times, our_times):
        ratio_row(table, f"s for ansible.posix / ours, {label}", *times)
    converged_lab.cache_clear()


def posix_playbook(keys, peers):
    sysctl = {"name": "{{ item.0 }}", "value": "{{ item.1 }}"}
    sysctl["sysctl_file"] = "/etc/sysctl.d/90-site.conf"
    firewalld = {
        "rich_rule": "{{ item }}",
        "state": "enabled",
        "permanent": True,
        "immediate": True,
    }
    rules = [
        f'rule family="ipv{6 if ":" in peer else 4}" source address="{peer}"'
        ' port port="9618" protocol="tcp" accept'
        for peer in peers
    ]
    tasks = [
        {"ansible.posix.sysctl": sysctl, "loop": list(keys.items())},
        {"ansible.posix.firewalld": firewalld, "loop": rules},
    ]
    path = pool.STATE / "posix.yml"
    play = {"hosts": "submit1", "gather_facts": False, "become": True, "tasks": tasks}
    path.write_text(json.dumps([play]))
    return str(path)


def more_nodes(table):
    health = ("playbooks/health.yml", "-e", f"pool_health_report_folder={pool.STATE}")
    each_host = {}
    for size in (40, 4):
        pool.up(size)
        taken = {
            "site.yml, first run": seconds("site.yml", changes=True),
            "site.yml, converged": usual_seconds("site.yml"),
            "health.yml": usual_seconds(*health, "-e", "pool_health_fail_on=critical"),
        }
        for label, total in taken.items():
            each_host.setdefault(label, []).append(total / size)
    for label, times in each_host.items():
        ratio_row(table, f"s for each host, 40 nodes / 4: {label}", *times)
    converged_lab.cache_clear()
