import resource
import socket
import threading

from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.sinful import Address
from ansible_collections.poolnet.htcondor.plugins.module_utils._probe.prober import Target, probe


def target(listener):
    return Target(Address(*listener.getsockname()), "collector")


def test_another_service_on_the_port_is_not_taken_for_an_answer():
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def greet():
            with listener.accept()[0] as client:
                client.sendall(b"SSH-2.0-OpenSSH_10.0 Debian\r\n")
                client.recv(100)

        threading.Thread(target=greet, daemon=True).start()
        (result,) = probe([target(listener)], 5)
    assert (result.outcome, result.error) == ("closed", "what replied is not HTCondor")


def test_silent_daemons_share_one_deadline():
    with socket.create_server(("127.0.0.1", 0), backlog=512) as listener:
        results = probe([target(listener)] * 400, 1)  # one by one, this would pass the test's limit
    assert [result.outcome for result in results] == ["silent"] * 400


def test_a_shortage_on_this_host_is_not_blamed_on_the_peer():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)

    class Targets(list):
        def __getitem__(self, index):  # The descriptors run out once the probing is under way.
            resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
            return super().__getitem__(index)

        def __iter__(self):
            return (self[index] for index in range(len(self)))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        try:
            (result,) = probe(Targets([target(listener)]), 5)
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert (result.outcome, result.error) == ("unchecked", "Too many open files")
