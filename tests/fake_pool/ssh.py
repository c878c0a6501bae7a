"""Stands in for ssh: records what Ansible asks of a host, and answers as a sound node would.

faults.json, in the folder that FAKE_POOL names, lists the addresses that behave otherwise.
"""

import ast
import json
import os
import re
import sys
import time
from pathlib import Path

from answers import advertised, sound_diagnosis

FOLDER = Path(os.environ["FAKE_POOL"])
FAULTS = json.loads((FOLDER / "faults.json").read_text())
RESULTS = {
    "sysctl": {},
    "watch": {},
    "firewall": {
        "action": "admit",
        "outcome": "done",
        "rollback": "",
        "trial": None,
        "newly_admitted": [],
    },
    "collector": {"is_set_up": False, "has_broker": False, "is_moving": False},
    "drain": {
        "is_draining": False,
        "jobs": 0,
        "answering": [],
        "busy": [],
        "silent": [],
        "found": {},
    },
    "shared_port": {"moved": False, "is_put_off": False, "needs_restart": False},
}
IN_DOUBT = {
    "apply": {"trial": {"port": 9618, "doubts": ["a chain"], "is_move": False}},
    "try": {"outcome": "unconfirmed", "rollback": "armed"},
}
CHANGE = {"verb": "set", "subject": "it", "before": "old", "after": "new"}


def change_to(part, request):
    if part != "watch":
        return CHANGE
    return {"verb": "create", "subject": "unit", "before": "", "after": f"{request['kinds']}\n"}


def has(fault, address):
    return address in FAULTS.get(fault, ())


def note_call(address, requests, *, is_survey=False):
    with (FOLDER / "calls").open("a") as file:
        file.write(json.dumps([address, requests, is_survey]) + "\n")


def path_to(peer):
    address = re.search(r"[\d.]+", peer)[0]
    if has("down", address) or has("drops", address):
        return {"outcome": "dropped", "address": f"{address}:9618", "meaning": ""}
    return {"outcome": "answered"}


def meet_the_others(address):
    """Return only once every host in `meet` is at this point too."""
    (FOLDER / f"met-{address}").touch()
    deadline = time.monotonic() + 120
    while not all((FOLDER / f"met-{each}").exists() for each in FAULTS["meet"]):
        assert time.monotonic() < deadline, "the others never came"
        time.sleep(0.05)


def diagnosis(address, request):
    listed = [f"192.0.2.{number}" for number in range(255)] if request["with_roster"] else None
    found = sound_diagnosis(address, address, listed)
    if has("freezes", address):
        finding = {"id": "peer_unreachable", "severity": "critical", "summary": "It waits."}
        finding |= {"evidence": {}, "fix": "Wait.", "cure": {"poolnet_fail_fast": True}}
        finding |= dict.fromkeys(("first", "last", "calls", "is_over", "accepted"))
        found["findings"] = [finding | {name: [] for name in ("peers", "jobs", "stops", "echoes")}]
    return found


def summaries(_address, _request):
    """The collector lists the hosts in `unlisted` under names that the inventory lacks."""
    return {
        name: [name, ["worker"], "no watcher", None, 0, advertised(address)["startd"]]
        for fault, prefix in (("unlisted", "cloud-"), ("listed", ""))
        for address in FAULTS.get(fault, ())
        for name in [f"{prefix}{address}"]
    }


def job(_address, request):
    at = {host: startd[1:].partition(":")[0] for host, startd in request["workers"].items()}
    broken = {host: "it broke" for host in at if has("fails", at[host])}
    return {"passed": [host for host in at if host not in broken], "broken": broken, "untested": {}}


def jobs(_address, _request):
    return {"attempts": [], "usage": [0, 0], "job": None}


def record(_address, _request):
    return {"history": None}


def paths(address, request):
    if request["addresses"] and has("meet", address):
        meet_the_others(address)
    own = {
        "problem": "It is not running." * has("staged", address),
        "collectors": [],
        "daemons": advertised(address),
        "unchecked": ["A doubt."] * has("doubts", address),
    }
    found = {host: path_to(peer) for host, peer in request["addresses"].items()}
    return {"own": own if request["own"] else None, "paths": found, "unchecked": []}


def answer(address, part, request, *, is_survey):
    """A host differs in every part, unless it is `converged`."""
    given = {"result": {}, "changes": [], "notes": [], "failure": "", "differs": False}
    if part not in RESULTS:
        return given | {"result": globals()[part](address, request)}
    if has(f"refuses_{part}", address):
        return given | {"failure": f"{part} must not change.", "differs": True}
    if (has("fails", address) or has(f"fails_{part}", address)) and not is_survey:
        return given | {"failure": "it broke."}
    given["result"] = RESULTS[part] | {"staged": has("staged", address)}
    if part == "firewall" and not has("converged", address):
        given["result"]["newly_admitted"] = request["sets"].get("pool", [])
    if part == "firewall" and has("in_doubt", address):
        given["result"] |= IN_DOUBT.get(request["step"], {})
    if part == "shared_port":
        given["result"] |= {
            name: has(name, address) for name in ("is_put_off", "needs_restart", "moved")
        }
    return (
        given
        if has("converged", address)
        else given | {"changes": [change_to(part, request)], "differs": True}
    )


def main():
    if "-O" in sys.argv:  # Ansible ends its standing login.
        return
    address, command = sys.argv[-2:]
    if has("down", address) or has("no_login", address):
        print("ssh: connect to host: Connection timed out", file=sys.stderr)
        sys.exit(255)
    if became := re.search(r"BECOME-SUCCESS-\w+", command):
        print(became[0], flush=True)
    if not became or " -V" in command:
        note_call(address, {"command": command})
        if "ENDFOUND" in command:  # Ansible's search for a Python
            print(
                "PLATFORM\nUnknown\n" * ("PLATFORM" in command)
                + "FOUND\n/usr/bin/python3.11\nENDFOUND"
            )
        if " -V" in command:  # Ours
            print(f"Python 3.{6 if '/bin/py ' in command else 11}.8\n/usr/bin/python3.11")
        return
    payload = sys.stdin.read()
    if has("old_python", address):
        sys.exit("SyntaxError: future feature annotations is not defined")
    text = re.search(r"""'\{"ANSIBLE_MODULE_ARGS".*\}'""", payload)[0]
    calls = json.loads(json.loads(ast.literal_eval(text))["ANSIBLE_MODULE_ARGS"]["calls"])
    requests, is_survey = calls["requests"], calls["is_survey"]
    note_call(
        address,
        {k: v | {"program": "", "archive": ""} for k, v in requests.items()},
        is_survey=is_survey,
    )
    answers = {k: answer(address, k, v, is_survey=is_survey) for k, v in requests.items()}
    if any(each["differs"] for each in answers.values()):
        answers.pop("paths", None)
    crash = {"failed": True, "msg": "it crashed."} if has("crashes", address) else {}
    print(json.dumps({"answers": json.dumps(answers)} | crash))


main()
