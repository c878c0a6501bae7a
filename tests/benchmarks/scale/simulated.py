"""Our own work on the controller, for pools that do not exist.

The inventory, the variables and our actions are real. Each node's answer is made up, and Ansible's
forks and its own work between tasks are left out.
"""

import functools
import json
import multiprocessing
import resource
import tempfile
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import yaml
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible.playbook.play import Play
from ansible.playbook.play_context import PlayContext
from ansible.plugins.loader import (
    action_loader,
    connection_loader,
    init_plugin_loader,
    lookup_loader,
)
from ansible.template import Templar
from ansible.utils.display import Display
from ansible.vars.hostvars import HostVars
from ansible.vars.manager import VariableManager
from fake_pool.answers import advertised, sound_diagnosis
from lab.playbooks import PROJECT

from .on_lab import ROUNDS, UNUSED
from .ratio import ratio_row

PLAYBOOKS = {
    "site": ("pool_sysctl", "shared_port", "pool_firewall", "pool_smoke"),
    "health": ("pool_health",),
}


def controller(table):
    for playbook in PLAYBOOKS:
        rounds = [[apart(playbook, size, False) for size in (5000, 500)] for _ in range(ROUNDS)]
        label = f"simulated {playbook}.yml, 5,000 hosts / 500"
        ratio_row(table, f"CPU s, {label}", *map(median, zip(*rounds)))
        memory = [apart(playbook, size, True) for size in (5000, 500)]
        ratio_row(table, f"peak MiB, {label}", *memory)


def apart(*arguments):
    """In a new process, so that no run finds another's caches."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        return processes.submit(measure, *arguments).result()


def measure(playbook, size, is_memory):
    with tempfile.TemporaryDirectory() as folder:
        run = Run(Path(folder), size)
        if is_memory:
            tracemalloc.start()
        needs = "addresses" if playbook == "site" else "groups"
        run.task({"poolnet.htcondor._preflight": {"needs": needs}, "run_once": True})
        for role in PLAYBOOKS[playbook]:
            tasks = yaml.safe_load((PROJECT / "roles" / role / "tasks/main.yml").read_text())
            for task in tasks[1:]:  # After the preflight, the role's own check is skipped.
                run.task(task)
    return tracemalloc.get_traced_memory()[1] / 2**20 if is_memory else run.seconds


def cpu_seconds():
    """With those of the processes in which the servers' probes run."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


class Run:
    def __init__(self, folder, size):
        init_plugin_loader([str(PROJECT / "collections")])
        Display().display = lambda *_text, **_how: None
        names = ["cm", "submit1", "submit2", *(f"w{number}" for number in range(size - 3))]
        self.addresses = {name: str(UNUSED[2 * n + 1]) for n, name in enumerate(names)}
        lines = [f"{name} ansible_host={address}" for name, address in self.addresses.items()]
        lines = ["[central_manager]", lines[0], "[submit]", *lines[1:3], "[worker]", *lines[3:]]
        lines += ["[all:vars]", f"pool_health_report_folder={folder}"]
        (folder / "hosts").write_text("\n".join(lines))
        self.loader = DataLoader()
        self.sources = [str(folder / "hosts")]
        inventory = InventoryManager(self.loader, self.sources)
        self.manager = VariableManager(self.loader, inventory)
        self.hostvars = HostVars(inventory, self.manager, self.loader)
        self.connection = connection_loader.get("local", PlayContext())
        self.hosts, self.seconds = names, 0.0

    def task(self, written):
        if "ansible.builtin.debug" in written:
            self.sum_up(written["ansible.builtin.debug"]["msg"].split("'")[3])
            return
        if "ansible.builtin.fail" in written:
            return
        action = next(key for key in written if key.startswith("poolnet."))
        play = {"hosts": "all", "vars": {"__poolnet_checked": True}, "tasks": [{action: {}}]}
        task = Play.load(play, self.manager, self.loader).tasks[0].block[0]
        for host in self.hosts[:1] if written.get("run_once") else self.hosts:
            known = self.hostvars.raw_get(host) | {"staged": False}
            task.args = {
                name: known.get(name) if "{{" in value else value
                for name, value in written[action].items()
            }
            if "delegate_to" in written:
                result = {"results": []}
                for task.delegate_to in self.hosts[:3]:
                    task.args["is_last"] = task.delegate_to == self.hosts[2]
                    result["results"].append(self.act(task, host))
            else:
                result = self.act(task, host)
            for each in self.hosts if written.get("run_once") else [host]:
                if "register" in written:
                    self.manager.set_nonpersistent_facts(each, {written["register"]: result})

    def sum_up(self, name):
        variables = {"hostvars": self.hostvars, "ansible_play_batch": self.hosts}
        started = cpu_seconds()
        lines = lookup_loader.get("poolnet.htcondor._summary").run([name], variables)
        self.seconds += cpu_seconds() - started
        assert "nothing" not in lines[0]

    def act(self, task, host):
        variables = self.hostvars.raw_get(host) | task.get_play().get_vars()
        variables |= {
            f"ansible_play_{each}": self.hosts for each in ("batch", "hosts", "hosts_all")
        }
        variables |= {"hostvars": self.hostvars, "ansible_inventory_sources": self.sources}
        templar = Templar(self.loader, variables)
        action = action_loader.get(task.action, task, self.connection, None, self.loader, templar)
        action._execute_module = functools.partial(self.answer, task.delegate_to or host)
        started = cpu_seconds()
        result = action.run(task_vars=variables)
        for child in multiprocessing.active_children() if task.args.get("is_last") else ():
            child.join()
        self.seconds += cpu_seconds() - started
        assert not result.get("failed"), result
        assert "Not tested" not in str(result.get("notes"))
        return result

    def answer(self, host, module, arguments, **_options):
        json.dumps(arguments)  # as Ansible would, to send them
        own = advertised(self.addresses[host])
        if module.endswith("_health_host"):
            return sound_diagnosis(host, self.addresses[host], self.hosts if host == "cm" else None)
        if module.endswith("handoff"):
            probed = [("", peer) for peer in arguments.get("peers", ())] or own.items()
            return {"msg": "", "probes": [answered(*each) for each in probed], "unchecked": []}
        change = {"verb": "create", "subject": "/etc/file", "before": "", "after": "text\n" * 200}
        return {"changed": True, "changes": [change], "notes": [], "outcome": "done"}


def answered(daemon, advertised):
    address = advertised[1:].partition("?")[0]
    return {"daemon": daemon, "advertised": advertised, "address": address, "outcome": "answered"}
