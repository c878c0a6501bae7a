"""poolnet-health as one file, away from the collection and from Ansible."""

import json
import subprocess
import sys

import pytest
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._health_file import (
    build_health_archive,
)

BUSY = (
    "03/02/26 {:02}:{:02}:07 SharedPortServer: server was busy, failed to connect collector as"
    " requested by <192.0.2.7:4000>: primary (/x/collector):"
    " Resource temporarily unavailable (11)\n"
)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("alone") / "poolnet-health"
    path.write_bytes(b"#!/usr/bin/env python3\n" + build_health_archive())
    return path


def run(*arguments):
    command = [sys.executable, "-I", "-S", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert not done.stderr
    return done.returncode, done.stdout


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "SharedPortLog").write_text("".join(BUSY.format(9, 5 * n) for n in range(12)))
    return tmp_path


def test_every_command_finds_its_code_in_the_file(program):
    modules = ("watcher.loop", "render.page", "render.text", "render.data", "history.store")
    imports = "; ".join(f"import poolnet._pool_health.{each}" for each in modules)
    assert run("-c", f"import sys; sys.path.append({str(program)!r}); {imports}") == (0, "")


def test_bursts_in_a_folder_of_logs_are_told_with_their_period(program, logs):
    status, text = run(program, "logs", logs)
    assert (status, text.partition(":")[0]) == (1, "WARNING")
    assert "12 bursts, every 5 min, which is the default of UPDATE_INTERVAL" in text.splitlines()[0]


def test_a_start_and_an_end_choose_among_the_lines(program, logs):
    times = ("--since", "2026-03-02 09:09", "--until", "2026-03-02T09:21")
    [found] = json.loads(run(program, "--json", "logs", logs, *times)[1])["findings"]
    assert found["evidence"]["clients_lost"] == 3


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--sinse", "2h"], "--help"),
        (["history", "--since", "teatime"], "--since: 'teatime' must be"),
        (["job", "12;rm"], "must be a job's id"),
        (["logs", "/no/such"], "/no/such"),
        (["history"], "No watcher's record"),
    ],
)
def test_what_it_cannot_tell_is_unknown_to_a_monitor(program, arguments, says):
    status, text = run(program, *arguments)
    assert (status, text.startswith("UNKNOWN: "), says in text) == (3, True, True), text
