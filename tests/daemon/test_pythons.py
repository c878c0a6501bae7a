"""Node code on each Python, with its deprecation warnings made errors."""

import os
import subprocess
from pathlib import Path

import ansible
from daemon.rig.tools import REPOSITORY
from lab.playbooks import run_tool

STRICT = ("-W", "error::DeprecationWarning", "-W", "error::SyntaxWarning")


def test_the_daemon_serves(node, python):
    node.spawn([python / "bin/python3", *STRICT, node.program, "-f", "-p", str(node.port)])
    node.wait_for_ad().assert_serves()
    assert not node.is_stock
    assert "Warning" not in node.log


def test_every_file_of_node_code_loads(python, tmp_path):
    (tmp_path / "ansible").symlink_to(Path(ansible.__file__).parent)
    files = (file.relative_to(REPOSITORY) for file in REPOSITORY.glob("plugins/module*/**/*.py"))
    names = [".".join(file.with_suffix("").parts) for file in files]
    assert "plugins.modules.health" in names
    command = [python / "bin/python3", "-B", *STRICT, "-c", f"import {', '.join(names)}"]
    subprocess.run(command, cwd=REPOSITORY, env={"PYTHONPATH": str(tmp_path)}, check=True)


def test_the_public_modules_run(node, python, tmp_path):
    strict = tmp_path / "python3"
    strict.write_text(f'#!/bin/sh\nexec {python}/bin/python3 {" ".join(STRICT)} "$@"\n')
    strict.chmod(0o755)

    def run(module, arguments=""):
        done = run_tool(
            *("ansible", "localhost", "--playbook-dir=playbooks", "-a", arguments),
            *("-m", f"poolnet.htcondor.{module}", "-e", f"ansible_python_interpreter={strict}"),
            CONDOR_CONFIG=node.environment["CONDOR_CONFIG"],
            PATH=f"{os.environ['PATH']}:{node.environment['PATH']}",
        )
        assert done.status == 0, done.output
        return done.result

    node.start()
    probes = run("handoff", f"peers=127.0.0.1:{node.port} endpoints=self")["probes"]
    assert [each["outcome"] for each in probes] == ["answered"]
    assert run("port_info")["ports"]["size"] > 0
    assert run("health", "fail_on=never")["findings"]
