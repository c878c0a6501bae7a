"""Made-up records of watchers, for the tests of incidents."""

from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history import (
    past,
    times,
)

T0 = 1_700_000_000
KINDS = {"cm": "central_manager", "su": "submit"}


def episode(finding_id, start, end, *peers, how=None, **more):
    """Its times are seconds after T0."""
    told = {
        "id": finding_id,
        "severity": "critical",
        "summary": f"It is {finding_id}.",
        "fix": "Mend.",
    }
    told |= {"start": T0 + start, "end": None if end is None else T0 + end, "peers": list(peers)}
    return told | {"calls": how and (how, "")} | more


def cut(start, end, peer):
    return episode("path_broken", start, end, f"at-{peer}", how="dropped")


def history(host, episodes=(), timers=(), watched=((0, 10_000),)):
    node = {"machine": f"{host}.example.org", "kinds": [KINDS.get(host[:2], "worker")]}
    node |= {
        "addresses": [f"at-{host}"],
        "calls_from": f"at-{host}",
        "one_ip_version": [],
        "timers": list(timers),
        "interval": 300,
    }
    return {
        "node": node,
        "episodes": list(episodes),
        "watched": [(T0 + s, T0 + e) for s, e in watched],
    }


def pool(workers=4, **episodes):
    hosts = ["cm", "submit", *(f"w{n}" for n in range(workers))]
    return {host: history(host, episodes.get(host, ())) for host in hosts}


def told(histories, attempts=(), job=None, starts=None):
    of_the_job = {"attempts": [each for each in attempts if each.job == job], "starts": starts}
    answer = {"attempts": list(attempts), "job": job and of_the_job}
    return past.Chronicle(times.Period(T0, T0 + 10_000), histories).told({"submit": answer}, job)
