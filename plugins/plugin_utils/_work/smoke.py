"""The smoke test: the servers say where they listen, each node calls them, and they call back.

A server may be outside the batch and the limit, so only a loop with delegate_to can reach it.
"""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils._members import server_daemons
from ...module_utils._probe.interface import PathsRequest, Probed
from ...module_utils._probe.prober import DROPPED, REFUSED
from .._ansible.node_action import NodeAction
from .._errors import HostError, InputError
from .._inventory.addresses import read_addresses
from .._inventory.retirement import single_addresses
from .._run.journal import SERVERS, Account, Record, accounts_of
from .paths import addresses_of, paths_request
from .shared_port import STAGED
from .verdict import Server, judge

_AT_ONCE = 64
_STAGED = "HTCondor is not running: nothing was tested."
_NO_LOGIN = "It is only admitted, and probed from the servers: nobody logs in to it."
_SERVERS = Record[Server]("server")  # these two by the run and the host
PROBED = Record[Probed]("probed")


def find_servers(action: NodeAction) -> None:
    def find(server: Server) -> None:
        server.update(_unasked())
        if not (STAGED.get(action.node) or all(map(STAGED.get, _batch(action)))):
            server["daemons"] = {}
            own = action.call("paths", paths_request(action, {}, own=True), Probed)["own"]
            server["daemons"] = own["daemons"] if own else {}

    _beside_the_other_servers(action, find)


def question(action: NodeAction) -> PathsRequest:
    servers = _servers(action)
    callees = {
        host: (daemon, advertised)
        for host, daemon in server_daemons(action.pool.members).items()
        if host != action.host and host in servers
        if (advertised := servers[host]["daemons"]) is not None
    }
    addresses, unknown = addresses_of(action, callees)
    action.account.notes["smoke"] = [f"Not tested: {why}" for why in unknown]
    return paths_request(action, addresses, own=True, collectors=True)


def leave_to_the_servers(action: NodeAction) -> None:
    """They ask the collector where the daemons at this worker's address listen."""
    action.account.was_asked = True
    action.account.notes["smoke"] = [_NO_LOGIN]
    if "smoke" in action.account.parts and not action.is_check:
        [networks] = read_addresses([action.given], has_peers=False).values()
        daemons = dict(zip(["startd"], single_addresses(networks)))
        probed = Probed(own=None, paths={}, unchecked=[])
        probed["own"] = {"problem": "", "collectors": [], "daemons": daemons, "unchecked": []}
        PROBED.put(probed, action.account.run, action.host)


def probe_node(action: NodeAction) -> None:
    action.account.was_asked = True
    if not action.given.takes_logins:
        leave_to_the_servers(action)
    elif action.is_check:
        action.account.proved = ["Check mode tests no handoff."]
    elif STAGED.get(action.host):
        PROBED.put(None, action.account.run, action.host)
        action.account.proved = [_STAGED]
    else:
        probed = action.call("paths", question(action), Probed)
        PROBED.put(probed, action.account.run, action.host)
        if (own := probed["own"]) and own["problem"]:
            is_barred = {DROPPED, REFUSED}.intersection(own["collectors"])
            raise HostError(own["problem"] + (_advice(action) if is_barred else ""))


def probe_from_servers(action: NodeAction) -> None:
    def probe(server: Server) -> None:
        callees = {
            host: ("startd", own["daemons"])
            for host, probed in _unproved(action).items()
            if host in action.pool.workers and host != action.node and (own := probed["own"])
        }
        callees = {host: its for host, its in callees.items() if its[1]}
        if callees and server["daemons"] is not None and not server["is_down"]:
            request = paths_request(action, addresses_of(action, callees)[0])
            found = action.call("paths", request, Probed)
            server.update({"paths": found["paths"], "unchecked": found["unchecked"]})

    _beside_the_other_servers(action, probe)


def judge_node(action: NodeAction) -> None:
    probed = PROBED.get(action.account.run, action.host)
    if probed and (
        failure := _judge(action, action.host, action.account, probed, _servers(action))
    ):
        raise HostError(failure)


def pass_sound_nodes(action: NodeAction) -> None:
    """Those that the survey probed. Any other takes the whole test, and may pass it by now."""
    servers, unproved = _servers(action), _unproved(action)
    for host, account in accounts_of(list(unproved)).items():
        if not _judge(action, host, account, unproved[host], servers):
            account.save(host)


def _judge(
    action: NodeAction, host: str, account: Account, probed: Probed, servers: dict[str, Server]
) -> str:
    """Return what is broken, or else put what was proved into the account."""
    managers, is_worker = action.pool.members["central_manager"], host in action.pool.workers
    is_entered = _NO_LOGIN not in account.notes.get("smoke", ())
    verdict = judge(host, probed, servers, managers, is_worker=is_worker, is_entered=is_entered)
    if verdict.failure:
        # A server that has not had its turn still has the rules of the last run.
        is_new = verdict.barred_by.difference(action.task_vars["ansible_play_batch"])
        return verdict.failure + (_advice(action) if is_new else "")
    doubts = probed["own"]["unchecked"] if probed["own"] else []
    account.proved = verdict.notes + [f"Not tested: {each}" for each in doubts]
    return ""


def _unasked() -> Server:
    return Server(is_down=False, problem="", daemons=None, paths={}, unchecked=[])


def _batch(action: NodeAction) -> list[str]:
    return list(action.task_vars["ansible_play_batch"])


def _unproved(action: NodeAction) -> dict[str, Probed]:
    """The hosts of the batch whose own daemons have answered, and that await the verdict."""
    return {
        host: probed
        for host, account in accounts_of(_batch(action), action.account.run).items()
        if not account.proved and (probed := PROBED.get(account.run, host))
        if probed["own"] and not probed["own"]["problem"]
    }


def _servers(action: NodeAction) -> dict[str, Server]:
    run = action.account.run
    return {host: its for host in SERVERS.get(run) or () if (its := _SERVERS.get(run, host))}


def _advice(action: NodeAction) -> str:
    groups = ",".join(action.pool.group_names[kind] for kind in ("central_manager", "submit"))
    command = f"site.yml --tags firewall --limit {groups}"
    return f" If {action.host} is new to the pool, admit it first: {command}"


def _beside_the_other_servers(action: NodeAction, work: Callable[[Server], None]) -> None:
    """Ansible takes a loop's items in turn. So each starts a process, and the last one waits."""
    run = action.account.run

    def in_the_child() -> None:
        server = _SERVERS.get(run, action.node) or _unasked()
        try:
            work(server)
        except (AnsibleError, HostError, InputError) as error:
            server["is_down"] = isinstance(error, AnsibleConnectionFailure)
            why = "" if server["is_down"] else f" {error}"
            server["problem"] = f"Ansible cannot run a module there.{why}"
        _SERVERS.put(server, run, action.node)
        action.remove_remote_folder()

    multiprocessing.get_context("fork").Process(target=in_the_child).start()
    most = 0 if [action.node] == (SERVERS.get(run) or [])[-1:] else _AT_ONCE - 1
    while len(children := multiprocessing.active_children()) > most:
        children[0].join()
