"""The cures' drop-ins, as the real condor_config_val reads them."""

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor import dropin
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.config import Config
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.layout import master_config
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.port_range import (
    RANGE_SETTINGS,
    outbound_range,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.changes import Changes
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl.cures import Cures


@pytest.fixture
def folder(plain_node, monkeypatch):
    for name, value in plain_node.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(dropin, "RECONFIGURE_DUE", plain_node.folder / "due")
    folder = plain_node.folder / "config.d"
    folder.mkdir()
    (plain_node.folder / "condor_config").write_text(f"LOCAL_CONFIG_DIR = {folder}\n")
    return folder


def apply(settings=None, *, frees=False):
    changes = Changes(check_mode=False)
    Cures(master_config(), settings or {}, frees_outbound=frees).apply(changes)
    return changes.made


def ranges(subsystem):
    config = Config((*RANGE_SETTINGS, "IN_LOWPORT", "IN_HIGHPORT"), subsystem)
    outbound = outbound_range(config)
    return outbound and str(outbound[1]), config.text("IN_LOWPORT"), config.text("IN_HIGHPORT")


@pytest.mark.parametrize("file", ["10-site", "99-site"])
@pytest.mark.parametrize(
    ("site", "inbound"),
    [
        ("LOWPORT = 9600\nHIGHPORT = $(LOWPORT) + 4", ("9600", "9604")),
        (
            "LOWPORT = 9600\nHIGHPORT = 9604\nIN_LOWPORT = 7000\nIN_HIGHPORT = 7009",
            ("7000", "7009"),
        ),
        ("OUT_LOWPORT = 9600\nOUT_HIGHPORT = 9604", ("", "")),
    ],
)
def test_calls_are_freed_and_the_inbound_range_stays(folder, file, site, inbound):
    (folder / file).write_text(site)
    assert apply(frees=True)
    assert ranges("SHADOW") == ranges("STARTD") == (None, *inbound)
    assert not apply(frees=True)
    assert str(Cures(master_config(), {}, frees_outbound=False).outbound_range()[1]) == "9600-9604"
    assert apply()
    assert ranges("SHADOW")[0] == "9600-9604"
    assert [each.name for each in folder.iterdir()] == [file]


def test_it_follows_the_sites_range_and_a_daemons_own(folder):
    (folder / "10-site").write_text("LOWPORT = 9600\nHIGHPORT = 9604")
    apply(frees=True)
    (folder / "10-site").write_text("SHADOW.LOWPORT = 8000\nSHADOW.HIGHPORT = 8004")
    apply(frees=True)
    assert (ranges("SHADOW"), ranges("SCHEDD")) == ((None, "8000", "8004"), (None, "", ""))


def test_a_later_file_that_binds_a_daemon_again_is_named_and_nothing_is_left(folder):
    (folder / "99-site").write_text("SHADOW.LOWPORT = 8000\nSHADOW.HIGHPORT = 8004")
    with pytest.raises(NodeError, match="99-site, line 1 sets it to 8000"):
        apply(frees=True)
    assert [each.name for each in folder.iterdir()] == ["99-site"]


def test_an_added_setting_extends_the_sites_list_unless_a_later_file_resets_it(folder):
    (folder / "10-site").write_text("ALLOW_READ = a.test")
    (folder / "99-site").write_text("ALLOW_READ = $(ALLOW_READ) c.test")
    apply({"ALLOW_READ": "$(ALLOW_READ) b.test"})
    assert Config(["ALLOW_READ"], "COLLECTOR").words("ALLOW_READ") == ["a.test", "b.test", "c.test"]
    (folder / "99-site").write_text("ALLOW_READ = c.test")
    with pytest.raises(NodeError, match="99-site"):
        apply({"ALLOW_READ": "$(ALLOW_READ) d.test"})
