"""A collector whose name has come to mean another address."""

import time

from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.watcher import names


def test_only_a_former_address_that_htcondor_calls_in_vain_is_told(monkeypatch):
    watch = names.Names()

    def told(address, called_in_vain):
        monkeypatch.setattr(names, "_looked_up", lambda _names: {"cm": {address}})
        watch.suspect(time.time(), is_urgent=True)
        for _ in range(10):
            time.sleep(0.05)
            found = watch.look(["cm"], called_in_vain, time.time())
        return [(each.id, each.first, each.peers) for _name, each in found]

    assert told("192.0.2.1", {"192.0.2.1": 100}) == []
    assert told("192.0.2.2", {"192.0.2.9": 100}) == []
    assert told("192.0.2.2", {"192.0.2.1": 100}) == [("collector_moved", 100, ["192.0.2.1"])]
    assert told("192.0.2.1", {"192.0.2.1": 100}) == []
