"""The cures' drop-ins, as the real condor_config_val reads them."""

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor import our_files
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.config import Config
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.layout import master_config
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.port_range import (
    RANGE_SETTINGS,
    outbound_range,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.settings_file import (
    SettingsFile,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.changes import Changes
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl.cures import Cures
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl.site_limits import (
    sites_limits,
)


@pytest.fixture
def folder(plain_node, monkeypatch):
    for name, value in plain_node.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(our_files, "RECONFIGURE_DUE", plain_node.folder / "due")
    monkeypatch.setattr(our_files, "RECORD", plain_node.folder / "record")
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


def allowed(level, daemon, *, is_legacy=False):
    """HTCondor's own search for the list, as in SecMan::getSecSetting."""
    levels = [level, *["DAEMON"] * level.startswith("ADVERTISE"), *["WRITE"] * is_legacy, "DEFAULT"]
    names = [name for each in levels for name in (f"ALLOW_{each}_{daemon}", f"ALLOW_{each}")]
    config = Config(names, daemon)
    return next(filter(None, map(config.words, names)), [])


@pytest.mark.parametrize(
    "site",
    [
        "",
        "ALLOW_DAEMON = d",
        "ALLOW_DEFAULT = d",
        "ALLOW_ADVERTISE_STARTD = s\nALLOW_DAEMON = d",
        "ALLOW_ADVERTISE_STARTD =\nALLOW_DAEMON = d",
        "ALLOW_DAEMON = d\nALLOW_DAEMON_COLLECTOR = c",
        "ALLOW_DAEMON = d\nCOLLECTOR.ALLOW_DAEMON = c",
        "COLLECTOR.ALLOW_DAEMON = c",
        "ALLOW_DAEMON = d\nALLOW_ADVERTISE_STARTD_COLLECTOR = c",
        "ALLOW_DAEMON = d\nCOLLECTOR.ALLOW_ADVERTISE_STARTD = c",
        "LEGACY_ALLOW_SEMANTICS = True\nALLOW_WRITE = w\nALLOW_WRITE_COLLECTOR = $(ALLOW_WRITE) f",
    ],
)
def test_an_added_list_gives_each_daemon_what_it_had_and_the_addition(folder, site):
    (folder / "10-site").write_text(f"DAEMON_LIST = MASTER COLLECTOR\n{site}\n")

    def lists():
        legacy = "LEGACY" in site
        return [allowed("ADVERTISE_STARTD", d, is_legacy=legacy) for d in ("COLLECTOR", "MASTER")]

    before, added = lists(), {"ALLOW_ADVERTISE_STARTD": "$(ALLOW_ADVERTISE_STARTD) new"}
    assert apply(added)
    assert lists() == [[*each, "new"] for each in before]
    assert not apply(added)
    assert apply()
    assert lists() == before


def test_added_methods_and_expressions_keep_what_was_in_force(folder):
    methods = {"SEC_READ_AUTHENTICATION_METHODS": "$(SEC_READ_AUTHENTICATION_METHODS), SSL"}
    (folder / "10-site").write_text("SEC_DEFAULT_AUTHENTICATION_METHODS =\n")  # as in HTCondor 23
    with pytest.raises(NodeError, match="own methods would be lost"):
        apply(methods)
    (folder / "10-site").write_text("SEC_DEFAULT_AUTHENTICATION_METHODS = FS")
    slots = "NEGOTIATOR_SLOT_CONSTRAINT"
    apply(methods | {slots: f"$({slots}) && Cpus > 0"})
    config = Config([*methods, slots], "NEGOTIATOR")
    assert [config.text(name) for name in (*methods, slots)] == ["FS, SSL", "true && Cpus > 0"]


def test_a_setting_that_is_built_on_one_of_ours_keeps_its_value(folder):
    built_on = {
        "IN_LOWPORT": "$(lowport)",
        "IN_HIGHPORT": "$INT(HIGHPORT)",
        "NOTE": "$(IN_LOWPORT) $(HIGHPORT:1) $$(LOWPORT)",
    }
    lines = (f"{name} = {value}\n" for name, value in built_on.items())
    (folder / "10-site").write_text("LOWPORT = 9600\nHIGHPORT = $(LOWPORT) + 4\n" + "".join(lines))

    def values():
        config = Config(built_on, "SHADOW")
        return list(map(config.text, built_on))

    before = values()
    apply(frees=True)
    assert (ranges("SHADOW")[0], values()) == (None, before)
    assert not apply(frees=True)


def test_a_daemons_own_form_that_would_outrank_the_users_setting_is_named(folder):
    (folder / "10-site").write_text("DAEMON_LIST = MASTER SCHEDD\nSCHEDD.MAX_JOBS_RUNNING = 50")
    with pytest.raises(NodeError, match=r"10-site, line \d sets it to 50"):
        apply({"MAX_JOBS_RUNNING": "900"})
    assert [each.name for each in folder.iterdir()] == ["10-site"]


def test_a_condition_in_the_sites_files_that_ours_would_flip_is_named(folder):
    (folder / "10-site").write_text("LOWPORT = 9600\nHIGHPORT = 9604")
    (folder / "99-site").write_text("if defined MASTER.IN_LOWPORT\nPREEMPT = True\nendif")
    with pytest.raises(NodeError, match=r"also change PREEMPT \(\S+99-site"):
        apply(frees=True)
    assert sorted(each.name for each in folder.iterdir()) == ["10-site", "99-site"]


def test_each_limit_is_read_as_its_own_daemon_reads_it(folder):
    (folder / "10-site").write_text(
        "SCHEDD_MAX_FILE_DESCRIPTORS = 0\nMAX_FILE_DESCRIPTORS = 90000\n"
        "COLLECTOR.COLLECTOR_MAX_FILE_DESCRIPTORS = 70000"
    )
    config = master_config()
    limits = sites_limits(SettingsFile("tuning", config), config)
    assert limits["SCHEDD_MAX_FILE_DESCRIPTORS"] == 90000
    assert limits["COLLECTOR_MAX_FILE_DESCRIPTORS"] == 70000
