"""Copies of the collection as users get them: a clone, a tarball, an installed one."""

import json
import os
import shutil

from lab.playbooks import PROJECT, run_tool

COLLECTION = "poolnet.htcondor"


def succeed(*command, **options):
    run = run_tool(*map(str, command), **options)
    assert run.status == 0, run.output
    return run


def project_files():
    """What a commit of the working tree would hold."""
    listed = succeed("git", "ls-files", "--cached", "--others", "--exclude-standard").output
    return [name for name in listed.splitlines() if os.path.lexists(PROJECT / name)]


def make_clone(folder):
    for name in project_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PROJECT / name, folder / name, follow_symlinks=False)
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    for command in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Copy"]):
        succeed("git", *command, folder=folder)
    return folder


def build_tarball(clone):
    succeed("make", "dist", folder=clone)
    (tarball,) = clone.glob("dist/*.tar.gz")
    return tarball


class Installed:
    """The collection installed in `folder`, and Ansible's tools run from there."""

    def __init__(self, origin, folder, **environment):
        self.folder, self.path = folder, folder / "installed/ansible_collections/poolnet/htcondor"
        self.place = {
            "folder": folder,
            "ANSIBLE_COLLECTIONS_PATH": str(folder / "installed"),
            **environment,
        }
        self.run("ansible-galaxy", "collection", "install", "--offline", origin)

    def run(self, *command, **environment):
        return succeed(*command, **self.place, **environment)

    def doc(self, *arguments):
        output = self.run("ansible-doc", "--json", *arguments).output
        # Warnings share the stream.
        return json.JSONDecoder().raw_decode(output, f"\n{output}".index("\n{"))[0]

    def module(self, name):
        return self.doc(f"{COLLECTION}.{name}")[f"{COLLECTION}.{name}"]
