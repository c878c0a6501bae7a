"""Made-up records of watchers, for the tests of incidents."""

from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history import (
    past,
    records,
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


def cut(start, end, peer, finding_id="path_broken", **more):
    return episode(finding_id, start, end, f"{peer}.example.org", how="dropped", **more)


def lost(job, worker, start, end, *, owner="ann", cores=1):
    """A run that was cut off five seconds before it was given up."""
    where, over = f"{worker}.example.org", T0 + end
    return records.Attempt(
        job, T0 + start, where, "", over, "lost", "", over - 5, owner=owner, cores=cores
    )


def history(host, episodes=(), timers=(), watched=((0, 10_000),), probes=()):
    node = records.no_node() | {
        "machine": f"{host}.example.org",
        "kinds": [KINDS.get(host[:2], "worker")],
        "addresses": [f"at-{host}"],
        "calls_from": f"at-{host}",
        "timers": list(timers),
        "probes": [f"at-{each}" for each in probes if each != host],
    }
    return {
        "node": node,
        "episodes": list(episodes),
        "watched": [(T0 + s, T0 + e) for s, e in watched],
    }


def pool(workers=4, *, probing=True, **episodes):
    """Without `probing`, it is as 0.3.0 recorded it. Each ten workers have a subnet."""
    servers = ["cm", "submit"]
    hosts = [*servers, *(f"w{n}" for n in range(workers))]
    histories = {h: history(h, episodes.get(h, ()), probes=servers * probing) for h in hosts}
    for n in range(workers):
        address = f"10.{n // 250}.{n // 10 % 25 * 8}.{n % 10 + 1}"
        histories[f"w{n}"]["node"]["calls_from"] = address
        histories[f"w{n}"]["node"]["addresses"].append(address)
    return histories


def told(histories, attempts=(), job=None, starts=None, fits=None):
    own = [each for each in attempts if each.job == job]
    record = {"attempts": own, "starts": starts, "is_idle": fits is not None, "fits": fits}
    answer = {"attempts": [e for e in attempts if e.job != job], "job": job and record}
    answer["usage"] = 360_000, 10_000
    return past.Chronicle(times.Period(T0, T0 + 10_000), histories).told({"submit": answer}, job)
