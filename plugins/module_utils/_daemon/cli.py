"""The command line. What the usual start does not need is imported late, for speed."""

# No module runs this file, so it may print. pylint: disable=ansible-bad-function
from __future__ import annotations

import json
import os
import re
import sys

from .._cedar.sinful import MAX_PORT
from .._condor.config import Config, ConfigError
from .prometheus import render_prometheus
from .status import StatusError, read_status, render_text
from .supervisor.errors import UnsupportedError, WorkerError
from .supervisor.program_file import Program
from .supervisor.startup import Daemon, Options

NAME = "poolnet-shared-port"
EXIT_UNSUPPORTED = 3
_USUAL_START = re.compile(r"(?:-p ([0-9]{1,5}))?")


def main(version: str) -> int:
    arguments = sys.argv[1:]
    try:
        if usual := _USUAL_START.fullmatch(" ".join(each for each in arguments if each != "-f")):
            options = Options(int(usual[1] or 0), log_to_terminal=False, unknown=[])
            if options.port <= MAX_PORT:
                return Daemon(Program(sys.argv[0], version, arguments), options).run()
        if arguments[:1] == ["status"]:
            return _status(arguments[1:])
        return _daemon(Program(sys.argv[0], version, arguments))
    except UnsupportedError as error:
        print(error, file=sys.stderr)
        return EXIT_UNSUPPORTED
    except (ConfigError, StatusError, WorkerError) as error:
        print(f"{NAME}: {error}", file=sys.stderr)
        return 1


def _daemon(program: Program) -> int:
    import argparse  # noqa: PLC0415

    from .supervisor.check_config import check_config  # noqa: PLC0415

    parser = argparse.ArgumentParser(
        prog=NAME,
        description="A drop-in for HTCondor's condor_shared_port. It reads HTCondor's settings.",
        epilog=f"`{NAME} status [--json | --prometheus]` shows the running daemon's counters.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--version", action="version", version=f"{NAME} {program.version}")
    add("-f", "-foreground", action="store_true", help="stay in the foreground, as it always does")
    add("-t", action="store_true", help="log to standard error, not to SHARED_PORT_LOG")
    add("-p", "-port", metavar="PORT", default="0", help="the port, when no master provides one")
    add(
        "--check-config",
        action="store_true",
        help="try the settings and one handoff, away from the port; exit with 0 if this daemon"
        f" can serve, {EXIT_UNSUPPORTED} if the host needs stock, 1 on an error",
    )
    options, unknown = parser.parse_known_args(program.arguments)
    if options.check_config:
        check_config()
        print(f"{NAME} {program.version} can serve this host")
        return 0
    if not options.p.isdecimal() or int(options.p) > MAX_PORT:
        unknown += ["-p", options.p]
    if unknown and "CONDOR_INHERIT" not in os.environ:
        parser.error(f"not understood: {' '.join(unknown)}")
    return Daemon(program, Options(0 if unknown else int(options.p), options.t, unknown)).run()


def _status(arguments: list[str]) -> int:
    import argparse  # noqa: PLC0415

    parser = argparse.ArgumentParser(
        prog=f"{NAME} status",
        description="Show the running daemon's counters. Exits with 0 if this daemon serves,"
        f" {EXIT_UNSUPPORTED} if stock took over from it, and 1 if it is not running.",
    )
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print JSON")
    formats.add_argument("--prometheus", action="store_true", help="print Prometheus metrics")
    options = parser.parse_args(arguments)
    setting = "SHARED_PORT_DAEMON_AD_FILE"
    status = read_status(Config([setting], "SHARED_PORT").text(setting))
    if options.json:
        print(json.dumps(status, indent=2))
    else:
        print((render_prometheus if options.prometheus else render_text)(status), end="")
    return 0 if status["implementation"] == "python" else EXIT_UNSUPPORTED
