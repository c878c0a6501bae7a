"""HTCondor's settings, for a test on a machine that has no HTCondor to ask."""

from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.config import Config, Setting


class Given(Config):
    def __init__(self, **values):
        self._settings = {name: Setting(value, "") for name, value in values.items()}
