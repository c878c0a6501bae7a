"""Config, against the real condor_config_val."""

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.config import (
    Config,
    ConfigError,
)


@pytest.fixture
def read(plain_node, monkeypatch):
    for name, value in plain_node.environment.items():
        monkeypatch.setenv(name, value)

    def read(text, **options):
        (plain_node.folder / "condor_config").write_text(text)
        return Config(["KNOB", "UNSET"], "SHARED_PORT", **options)

    return read


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("KNOB = a = b # c", "a = b # c"),
        ("BASE = x\nknob = $(BASE)/y", "x/y"),
        ("KNOB = all\nSHARED_PORT.KNOB = ours\nMASTER.KNOB = theirs", "ours"),
        ("KNOB @=end\n one\n UNSET = two\n@end\n", "one UNSET = two"),
        ("KNOB =", "default"),
    ],
)
def test_text(read, text, value):
    config = read(text)
    assert (config.text("KNOB", "default"), config.text("UNSET")) == (value, "")


@pytest.mark.parametrize(("text", "value"), [("-3", -3), ("4 * 1024", 4096), ("", 7)])
def test_integer(read, text, value):
    assert read(f"KNOB = {text}").integer("KNOB", 7) == value


@pytest.mark.parametrize(
    ("text", "value"), [("TRUE", True), ("false", False), ("0", False), ("2 > 1 && true", True)]
)
def test_boolean(read, text, value):
    assert read(f"KNOB = {text}").boolean("KNOB", default=not value) is value


def test_a_senseless_value_is_reported_with_its_place(read):
    with pytest.raises(ConfigError, match=r"KNOB = many \(.*condor_config, line 2\) must be"):
        read("FIRST = 1\nKNOB = many\n").integer("KNOB", 0)


def test_a_broken_file_is_an_error(read):
    with pytest.raises(ConfigError, match="cannot read its configuration"):
        read("not a setting")


def test_an_override_wins(read):
    assert read("KNOB = file", overrides={"KNOB": "a, b c"}).words("KNOB") == ["a", "b", "c"]
