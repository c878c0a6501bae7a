"""How fast the health module reads a 1 GB log, and in how much memory: python -m benchmarks.logs"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.health import (
    as_result,
    check,
)

SIZE = 10**9
MIN_MB_PER_SECOND, MAX_RESIDENT_MB = 100, 50
LINES_A_SECOND = 1000
STARTED = (
    "(pid:4242) Started shadow for job {n}.0 on slot1_{n}@w{n}.example.org <198.51.100.{octet}:9618"
    "?addrs=198.51.100.{octet}-9618&noUDP&sock=startd_1_2> (shadow pid = {n})"
)
ORDINARY = (
    STARTED,
    "(pid:4242) Shadow pid {n} for job {n}.0 exited with status 100",
    "(pid:4242) TransferQueueManager stats: active up=0/100 down=0/100; waiting up=0 down=0",
)
BUSY = (
    "SharedPortServer: server was busy, failed to connect to collector as requested by"
    " <198.51.100.{octet}:{n}>: primary (<cookie>/collector): Resource temporarily unavailable"
    " (11); alt (/var/lock/condor/daemon_sock/collector): No such file or directory (2)"
)
TIMEOUT = (
    "(pid:4242) attempt to connect to <198.51.100.{octet}:9618> failed: timed out after 10 seconds."
)
# Each log, and the one line in it of how many that means trouble.
LOGS = {
    "1 line in 100 is trouble": (TIMEOUT, 100),
    "every line is 'server was busy'": (BUSY, 1),
    "every line is a time-out, 250 peers": (TIMEOUT, 1),
}


def write_log(path, trouble, every):
    """A log that ends now. Returns how many of its lines are trouble."""
    lines = [
        (ORDINARY[n % 3] if n % every else trouble).format(n=30000 + n, octet=n % 250)
        for n in range(LINES_A_SECOND)
    ]
    second = "".join(f"MM/DD/YY HH:MM:SS {line}\n" for line in lines).encode()
    seconds, now = SIZE // len(second) + 1, int(time.time())
    with path.open("wb") as file:
        for moment in range(now - seconds, now):
            stamp = time.strftime("%m/%d/%y %H:%M:%S", time.localtime(moment))
            file.write(second.replace(b"MM/DD/YY HH:MM:SS", stamp.encode()))
    return seconds * LINES_A_SECOND // every


def measure(folder, since):
    """Runs in a process of its own, so that the peak memory is the reading's.

    The seconds are the processor's, which other work on the machine disturbs least.
    """
    started = time.process_time()
    unset = dict.fromkeys(("condor_config", "nat_idle_timeout", "until", "job"))
    result = as_result(check(unset | {"log_dir": folder, "since": since, "fail_on": "never"}))
    return {
        "seconds": time.process_time() - started,
        "resident_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6,
        "result_bytes": len(json.dumps(result)),
        "lines": result["findings"][0]["evidence"]["lines"],
    }


def measure_apart(folder, since):
    command = [sys.executable, "-m", "benchmarks.logs", folder, since]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def main():
    print("| 1 GB log | MB/s | Resident MB | Result bytes | since=1m, seconds |")
    print("|---|---|---|---|---|")
    missed = []
    for name, (trouble, every) in LOGS.items():
        with tempfile.TemporaryDirectory() as folder:
            written = write_log(Path(folder, "SchedLog"), trouble, every)
            short, whole = measure_apart(folder, "1m"), measure_apart(folder, "all")
        if whole["lines"] != written:
            sys.exit(f"{name}: {written} lines were written, and {whole['lines']} counted")
        speed = SIZE / 1e6 / whole["seconds"]
        print(
            f"| {name} | {speed:.0f} | {whole['resident_mb']:.0f} | {whole['result_bytes']} |"
            f" {short['seconds']:.2f} |",
            flush=True,
        )
        if speed < MIN_MB_PER_SECOND or whole["resident_mb"] > MAX_RESIDENT_MB:
            missed.append(name)
    if missed:
        print(f"Under {MIN_MB_PER_SECOND} MB/s or over {MAX_RESIDENT_MB} MB: {'; '.join(missed)}")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(measure(*sys.argv[1:])))
    else:
        main()
