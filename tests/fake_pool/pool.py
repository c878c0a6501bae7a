"""A pool for the real ansible-playbook, whose nodes are all played by ssh.py. Nothing is sent."""

import json
import sys
from pathlib import Path

from lab.playbooks import PROJECT, run_tool

GROUPS = {"central_manager": "cm1 cm2", "submit": "s1 s2", "worker": "w1 w2 w3"}


class FakePool:
    def __init__(self, folder):
        self.folder = folder
        ssh = folder / "ssh"
        script = Path(__file__).with_name("ssh.py")
        ssh.write_text(f'#!/bin/sh\nexec {sys.executable} -ES {script} "$@"\n')
        ssh.chmod(0o755)
        self.set_groups(**GROUPS)
        # At the default, a quarter of a run's CPU goes to waiting for its forks.
        self.write("ansible.cfg", "[defaults]\ninternal_poll_interval = 0.01\n")

    def set_groups(self, **groups):
        names = dict.fromkeys(" ".join(groups.values()).split())
        self.addresses = {name: f"192.0.2.{number}" for number, name in enumerate(names, 1)}
        children = {
            group: {
                "hosts": {each: {"ansible_host": self.addresses[each]} for each in in_it.split()}
            }
            for group, in_it in groups.items()
        }
        self.write("hosts.yml", {"all": {"children": children}})

    def write(self, name, content):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(
            content if isinstance(content, str) else json.dumps(content)
        )

    def run(self, playbook, *arguments, settings=None, **faults):
        """`playbook` is one of ours, or a play. Each fault names its hosts."""
        if isinstance(playbook, dict):
            self.write("own.yml", [{"hosts": "all", "gather_facts": False} | playbook])
        path = "own.yml" if isinstance(playbook, dict) else str(PROJECT / playbook)
        return self._start("ansible-playbook", path, *arguments, settings=settings, faults=faults)

    def ad_hoc(self, host, module, *arguments, **faults):
        command = ("ansible", host, "--become", "-m", f"poolnet.htcondor.{module}", *arguments)
        return self._start(*command, settings={"ANSIBLE_PIPELINING": "true"}, faults=faults)

    def _start(self, *command, settings, faults):
        faults = {
            name: [self.addresses[each] for each in on.split()] for name, on in faults.items()
        }
        self.write("faults.json", faults)
        self.write("calls", "")
        done = run_tool(
            *(*command, "-i", "hosts.yml"),
            folder=self.folder,
            FAKE_POOL=str(self.folder),
            ANSIBLE_COLLECTIONS_PATH=str(PROJECT / "collections"),
            ANSIBLE_TRANSPORT="ssh",  # Else 2.14 calls ssh with no host, to see what it can do.
            ANSIBLE_SSH_EXECUTABLE=str(self.folder / "ssh"),
            ANSIBLE_SFTP_EXECUTABLE="false",
            ANSIBLE_SCP_EXECUTABLE="false",
            **settings or {},
        )
        print(done.output)
        return done

    def calls(self):
        """For each SSH command its host, its requests by part, and whether it is a survey."""
        names = {address: name for name, address in self.addresses.items()}
        lines = (self.folder / "calls").read_text().splitlines()
        return [(names[address], *rest) for address, *rest in map(json.loads, lines)]

    def steps(self, part):
        """Each host that was told to do this part, with the request, in order."""
        return [
            (host, its[part]) for host, its, surveys in self.calls() if part in its and not surveys
        ]

    def requests(self, part):
        return dict(self.steps(part))
