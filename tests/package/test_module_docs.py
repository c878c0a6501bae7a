"""What ansible-doc says of each module, against what the module takes and returns."""

import importlib
import socket
import sys
from unittest import mock

import pytest
import yaml
from lab.playbooks import run_tool
from package.copies import COLLECTION
from package.public import MODULES

TYPES = {"str": str, "int": int, "float": (int, float), "list": list, "dict": dict, "bool": bool}
ADDED_BY_ANSIBLE = {"changed", "failed", "exception", "invocation"}
FAULT = (
    "01/02/26 03:04:05 SharedPortServer: server was busy, failed to connect to collector as"
    " requested by <192.0.2.7:40000>; primary (cookie/collector): Resource temporarily"
    " unavailable (11); alternate (/var/lock/condor/daemon_sock/collector): Connection refused\n"
)


def interface(options):
    keys = ("type", "elements", "default", "choices", "required", "aliases")
    return {name: {key: each.get(key) for key in keys} for name, each in options.items()}


def assert_described(result, documented):
    assert set(result) == set(documented)
    for name, entry in documented.items():
        assert entry["description"], name
        assert result[name] is None or isinstance(result[name], TYPES[entry["type"]]), name
        if "contains" in entry:
            assert_described(result[name][0], entry["contains"])


@pytest.fixture
def arguments(tmp_path):
    """For each module, some that fill every list whose entries are documented."""
    (tmp_path / "SharedPortLog").write_text(FAULT * 20)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield {
            "handoff": {"peers": f"127.0.0.1:{closed.getsockname()[1]}", "endpoints": "schedd"},
            "health": {"log_dir": str(tmp_path)},
            "port_info": {},
        }


@pytest.mark.parametrize("name", MODULES)
def test_the_options_are_those_of_the_code(installed, name):
    page = installed.module(name)
    module = importlib.import_module(f"ansible_collections.{COLLECTION}.plugins.modules.{name}")
    with (
        mock.patch.object(module, "AnsibleModule", side_effect=SystemExit) as made,
        pytest.raises(SystemExit),
    ):
        module.main()
    options = page["doc"].get("options", {})
    assert interface(options) == interface(made.call_args.args[0])
    assert all(each["description"] for each in options.values())
    is_checkable = page["doc"]["attributes"]["check_mode"]["support"] == "full"
    assert is_checkable == made.call_args.kwargs["supports_check_mode"]
    assert any(f"{COLLECTION}.{name}" in task for task in yaml.safe_load(page["examples"]))


@pytest.mark.parametrize("name", MODULES)
def test_the_returned_keys_are_those_of_a_run(installed, arguments, name):
    given = " ".join(f"{key}={value}" for key, value in arguments[name].items())
    run = run_tool(
        *("ansible", "localhost", "-m", f"{COLLECTION}.{name}", "-a", given),
        *("-e", f"ansible_python_interpreter={sys.executable}"),
        **installed.place,
    )
    own = {key: value for key, value in run.result.items() if key not in ADDED_BY_ANSIBLE}
    assert_described(own, installed.module(name)["return"])


def test_the_list_says_which_plugins_are_private(installed):
    listed = installed.doc("--list", COLLECTION)
    for kind in ("filter", "lookup"):
        if (installed.path / "plugins" / kind).exists():
            listed |= installed.doc("--list", f"--type={kind}", COLLECTION)
    public = [name for name, summary in listed.items() if not summary.startswith("Private")]
    assert sorted(public) == [f"{COLLECTION}.{name}" for name in MODULES]
