"""The commands of the README and of the tutorial, as they stand, on a busy pool."""

import json
import re

from lab import jobs, pool
from lab.nodes import serving, snapshot
from lab.playbooks import PROJECT


def commands_in(page, language="sh"):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (PROJECT / page).read_text())


def test_the_readme_gets_from_one_name_to_a_report_in_two_commands(typed, tmp_path):
    before = snapshot()
    install, first_report = commands_in("README.md")[:2]
    assert len(first_report.splitlines()) == 2
    assert [typed(each).status for each in (install, first_report)] == [0, 0]
    report = json.loads((tmp_path / "pool-health.json").read_text())
    assert (report["status"], len(report["hosts"])) == ("healthy", 4)
    assert snapshot() == before


def test_the_tutorial_takes_the_pool_over_and_gives_it_back(typed):
    before = snapshot()
    *steps, leaving = commands_in("docs/tutorial.md")
    with jobs.sleeping(2):
        outputs = []
        for each in steps:
            done = typed(each)
            assert done.status == 0, each
            outputs.append(done.output)
        assert {serving(node.name).kind for node in pool.POOL} == {"python"}
        assert not pool.can_connect("gate", "10.77.0.10")
        assert typed(leaving).status == 0
    assert snapshot() == before

    def shape(text):
        return re.sub(r"\d[\d,]*", "0", " ".join(text.replace("example.org", "pool.test").split()))

    printed = shape(" ".join(outputs))
    shown = [
        line for block in commands_in("docs/tutorial.md", "text") for line in block.splitlines()
    ]
    assert [line for line in shown if shape(line.rstrip(" .")) not in printed] == []
