"""Each use of ansible-core's internals, so that a release that moves one fails by name."""

import json
import re

import pytest
from lab.playbooks import PROJECT, run_tool

# What any action plugin may use.
DOCUMENTED = {"_connection", "_execute_module", "_low_level_execute_command", "_task", "_templar"}
ACTION = """\
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._ansible.internals import *

class ActionModule(InternalsAction):
    def run(self, tmp=None, task_vars=None):
        self.task_vars = task_vars
        with open(task_vars["playbook_dir"] + "/seen", "a") as file:
            print(__import__("json").dumps({}), file=file)
        return dict()
"""


@pytest.fixture
def evaluate(pool):
    """An expression's value in a real task, on each of two hosts that run one after the other."""

    def run(expression, *arguments, before=(), play=None, **options):
        pool.set_groups(worker="w1 w2")
        pool.write("action_plugins/look.py", ACTION.format(expression))
        pool.write("seen", "")
        tasks = {"serial": 1, "tasks": [*before, {"look": None}]}
        pool.run(tasks | (play or {}), *arguments, **options)
        return list(map(json.loads, (pool.folder / "seen").read_text().splitlines()))

    return run


def test_no_other_file_uses_them():
    names = "|".join(["constants", "context", "_internal", "executor", "vars", "parsing"])
    for file in PROJECT.glob("plugins/**/*.py"):
        if file.name != "internals.py" and "module_utils" not in file.parts:
            text = file.read_text()
            assert not re.search(rf"from ansible(\.| import )({names})\b|SLF001|raw_get", text), (
                file
            )
            if re.search(r"(?m)^class \w+\(\w*(Action|Base)\)", text):
                own = re.findall(r"def (_\w+)", text) + re.findall(r"self\.(_\w+)(?::| =)", text)
                assert set(re.findall(r"self\.(_\w+)", text)) <= {*own, *DOCUMENTED}, file


def test_run_folder_is_shared_private_and_removed(evaluate):
    first, second = evaluate("[str(run_folder()), run_folder().stat().st_mode & 0o77]")
    assert first == second == [first[0], 0]
    assert not (PROJECT / first[0]).exists()


def test_task_id_is_the_same_in_each_batch_and_differs_between_tasks(evaluate):
    ids = evaluate("self.task_id()", before=[{"look": None}])
    assert ids[:2] == ids[2:]
    assert ids[0] != ids[1]


def test_is_only_listing(evaluate, pool):
    assert evaluate("is_only_listing()") == [False, False]
    for option in ("--list-hosts", "--list-tasks", "--list-tags", "--syntax-check"):
        assert pool.run("site.yml", option).status == 0


def test_decrypted(evaluate, pool):
    pool.write("password", "opens")
    option = "--vault-password-file=password"
    output = run_tool("ansible-vault", "encrypt_string", option, "word", folder=pool.folder).output
    pool.write("group_vars/all.yml", f"secret: {output[output.index('!vault') :]}")
    assert (
        evaluate("decrypted(self._templar.template(task_vars['secret']))", option) == ["word"] * 2
    )


@pytest.mark.parametrize(
    ("choice", "chosen"),
    [("--tags=all", "ab"), ("--tags=a", "a"), ("--skip-tags=a", "b"), ("--tags=outer", "ab")],
)
def test_is_chosen(evaluate, choice, chosen):
    play = {"tags": "outer", "tasks": [{"look": None, "tags": "always"}]}
    assert evaluate("''.join(filter(self.is_chosen, 'ab'))", choice, play=play) == [chosen] * 2


def test_raw_variables_of(evaluate, pool):
    pool.write("w2.json", {"own": 2})
    pool.write("w1.json", {"own": 1})
    expression = "[self.raw_variables_of('w2')[name] for name in ('own', 'ansible_play_hosts_all')]"
    play = {"vars_files": ["{{ inventory_hostname }}.json"]}
    assert evaluate(expression, play=play) == [[2, ["w1", "w2"]]] * 2


@pytest.mark.parametrize("settings", [{}, {"ANSIBLE_PIPELINING": "false"}], ids=["unset", "set"])
def test_is_pipelining_configured(evaluate, settings):
    assert evaluate("self.is_pipelining_configured()", settings=settings) == [bool(settings)] * 2


def test_remove_remote_folder(evaluate):
    expression = "[self._make_tmp_path(), self.remove_remote_folder()][0]"
    folders = evaluate(
        expression, "--connection=local", "-e", "ansible_remote_tmp={{playbook_dir}}"
    )
    assert [(PROJECT / folder).exists() for folder in folders] == [False, False]
