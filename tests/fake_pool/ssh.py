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
    "_pool_sysctl": {"settings": {}, "not_set": {}, "max_jobs": None, "pending_restart": []},
    "_pool_firewall": {"backend": "nftables", "action": "admit", "outcome": "done", "rollback": ""},
    "_pool_collector": {"present": [], "is_set_up": False, "has_broker": False, "is_moving": False},
    "_drain": {"is_draining": False, "jobs": 0, "answering": [], "busy": []},
    "_shared_port": {
        "implementation": "python",
        "pending_restart": [],
        "has_collector_file": False,
    },
}


def has(fault, address):
    return address in FAULTS.get(fault, ())


def record(address, module, arguments):
    with (FOLDER / "calls").open("a") as file:
        file.write(json.dumps([address, module, arguments]) + "\n")


def probe(daemon, peer):
    address = re.search(r"[\d.]+", peer)[0]
    return {
        "daemon": daemon,
        "advertised": peer,
        "address": f"{address}:9618",
        "outcome": "dropped" if has("down", address) or has("drops", address) else "answered",
        "meaning": "",
    }


def meet_the_others(address):
    """Return only once every host in `meet` is at this point too."""
    (FOLDER / f"met-{address}").touch()
    deadline = time.monotonic() + 120
    while not all((FOLDER / f"met-{each}").exists() for each in FAULTS["meet"]):
        assert time.monotonic() < deadline, "the others never came"
        time.sleep(0.05)


def answer(address, module, arguments):
    if module == "_health_host":
        listed = (
            [f"192.0.2.{number}" for number in range(255)] if arguments["with_roster"] else None
        )
        found = sound_diagnosis(address, address, listed)
        if has("doubts", address):
            found["health"]["unchecked"] = ["A doubt."]
        if has("freezes", address):
            finding = {"id": "peer_unreachable", "severity": "critical", "summary": "It waits."}
            finding |= {"evidence": {}, "fix": "", "echoes": []}
            found["health"]["findings"] = [finding | {"cure": {"poolnet_fail_fast": True}}]
            found["facts"]["bearings"] = [{"stops": [], "how": "", "daemon": "", "hosts": []}]
        return found
    if module == "_smoke_job":
        broken = {
            host: "it broke"
            for host, at in arguments["workers"].items()
            if has("fails", at[1:].partition(":")[0])
        }
        passed = [host for host in arguments["workers"] if host not in broken]
        return {"passed": passed, "broken": broken, "untested": {}}
    if module == "handoff":
        if arguments["peers"] and has("meet", address):
            meet_the_others(address)
        peers = [("", peer) for peer in arguments["peers"]] or advertised(address).items()
        probes = [probe(*each) for each in peers]
        doubts = ["A doubt."] if has("doubts", address) and arguments["collectors"] else []
        if not arguments["peers"]:
            probes = [each | {"outcome": "answered"} for each in probes]
        failed = has("staged", address) or any(each["outcome"] != "answered" for each in probes)
        return {"failed": failed, "msg": "", "probes": probes, "unchecked": doubts}
    if arguments.get("step") == "compare":
        lost = {"failed": True, "msg": "peers are lost."} if has("had_more", address) else {}
        return {"changed": False, "changes": [], "notes": [], **RESULTS[module], **lost}
    if has("fails", address):
        return {"failed": True, "msg": "it broke.", "notes": []}
    staged = {"staged": has("staged", address)} if module == "_shared_port" else {}
    return {"changed": False, "changes": [], "notes": [], **RESULTS[module], **staged}


def main():
    address, command = sys.argv[-2:]
    if has("down", address) or has("no_login", address):
        print("ssh: connect to host: Connection timed out", file=sys.stderr)
        sys.exit(255)
    if became := re.search(r"BECOME-SUCCESS-\w+", command):
        print(became[0], flush=True)
    if not became or " -V" in command:
        record(address, "command", command)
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
    module = re.search(r"htcondor\.plugins\.modules\.(\w+)", payload)[1]
    text = re.search(r"""'\{"ANSIBLE_MODULE_ARGS".*\}'""", payload)[0]
    arguments = json.loads(ast.literal_eval(text))["ANSIBLE_MODULE_ARGS"]
    arguments = json.loads(arguments["request"]) if "request" in arguments else arguments
    record(address, module, arguments | {"program": ""})
    print(json.dumps(answer(address, module, arguments)))


main()
