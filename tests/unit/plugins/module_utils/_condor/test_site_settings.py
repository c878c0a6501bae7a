"""What we make of a site's settings. tests/daemon/test_config.py covers reading them."""

from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.dropin import DropIn
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl.tuning_script import (
    runs_a_script,
)
from given_config import Given


def test_our_file_goes_in_the_last_folder_unless_it_is_in_another_already(tmp_path):
    config = Given(LOCAL_CONFIG_DIR=f"{tmp_path},{tmp_path}/added")
    assert DropIn("tuning", config).path.parent == tmp_path / "added"
    (tmp_path / "90-poolnet-tuning.config").touch()
    assert DropIn("tuning", config).path.parent == tmp_path


def test_either_setting_turns_htcondors_tuning_script_off():
    assert runs_a_script(Given(LINUX_KERNEL_TUNING_SCRIPT="/site"))
    assert not runs_a_script(Given(LINUX_KERNEL_TUNING_SCRIPT=""))
    assert not runs_a_script(
        Given(LINUX_KERNEL_TUNING_SCRIPT="/site", ENABLE_KERNEL_TUNING="False")
    )
