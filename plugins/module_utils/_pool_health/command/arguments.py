"""The command line of poolnet-health."""

from __future__ import annotations

import argparse
import ipaddress
import sys
from pathlib import Path
from typing import NoReturn

from ..._cedar.sinful import Address
from ..._condor.layout import DEFAULT_PORT
from ..._members import KINDS
from ..._ports import split_host_port

UNKNOWN_STATUS = 3
_ENDING = """\
times:
  2h, 90s or 7d ago; 05:30; yesterday; 'yesterday 23:00'; 2026-03-14; 2026-03-14T05:30+01:00; all

exit status, as Nagios and Icinga expect it:
  0 healthy, 1 warning, 2 critical, 3 unknown or a bad argument.
  An incident that is over does not count.
"""
_COMMANDS = {
    "now": "the state of this host, and its incidents of the last day (the default)",
    "history": "the incidents on this host's record",
    "pool": "the state and the incidents of every host, from the collector",
    "job": "why a job started again, or waits; run it on the job's submit node",
    "logs": "the faults in a folder of HTCondor's logs or jobs' event logs, such as a copy",
    "gate": "show whether this worker refuses new jobs, or keep it open",
    "watch": "run the watcher; the role pool_watch has systemd do this",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        print(f"UNKNOWN: {message}. See {self.prog} --help.")
        sys.exit(UNKNOWN_STATUS)


def parse_arguments(words: list[str], version: str) -> argparse.Namespace:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = _Parser(
        prog="poolnet-health",
        description="Tells what is or was wrong with an HTCondor pool's network. Run it as root.",
        epilog=_ENDING,
        formatter_class=formatter,
    )
    parser.add_argument("--version", action="version", version=version)
    _add_shared(parser)
    parser.set_defaults(json=False, since="", until="", condor_config=None, command="now")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    each = {
        name: commands.add_parser(name, help=text, description=text, formatter_class=formatter)
        for name, text in _COMMANDS.items()
    }
    for name in _COMMANDS.keys() - {"watch"}:
        each[name].epilog = _ENDING
        _add_shared(each[name])
    each["pool"].add_argument("--pool", default="", metavar="HOST[:PORT]", help="another collector")
    each["pool"].add_argument("--html", type=Path, metavar="FILE", help="also write the page")
    text = "print only the incidents that began or ended since the last such call, as for cron"
    each["pool"].add_argument("--news", action="store_true", help=text)
    for name in ("history", "pool"):
        each[name].add_argument("--csv", type=Path, metavar="FILE", help="also write the costs")
    each["job"].add_argument("job", metavar="ID", help="such as 123.4")
    each["job"].add_argument("--log", metavar="FILE", help="read this event log of the job alone")
    each["logs"].add_argument("folder", metavar="FOLDER", help="or one log")
    each["gate"].add_argument(
        "action",
        nargs="?",
        default="show",
        choices=("show", "open", "auto"),
        type=str.lower,
        help="`open` keeps it open until `auto`, or a reboot",
    )
    _add_for_watch(each["watch"])
    arguments = parser.parse_args(words)
    arguments.command = arguments.command or "now"
    return arguments


def _add_shared(parser: argparse.ArgumentParser) -> None:
    """These may stand before the command or after it."""
    unset = argparse.SUPPRESS
    parser.add_argument("--json", action="store_true", default=unset, help="print JSON")
    parser.add_argument("--since", default=unset, metavar="TIME", help="where to begin")
    parser.add_argument("--until", default=unset, metavar="TIME", help="where to end")
    _add_config(parser)
    _add_warning_days(parser)


def _add_warning_days(parser: argparse.ArgumentParser) -> None:
    text = "how early to warn that a certificate or a token expires (as the watcher does, or 14)"
    parser.add_argument(
        "--expiry-warning-days", type=_whole, default=argparse.SUPPRESS, metavar="N", help=text
    )


def _add_config(parser: argparse.ArgumentParser) -> None:
    text = "HTCondor's main file, on a host with several HTCondors"
    parser.add_argument("--condor-config", default=argparse.SUPPRESS, metavar="FILE", help=text)


def _add_for_watch(parser: argparse.ArgumentParser) -> None:
    _add_config(parser)
    _add_warning_days(parser)
    parser.add_argument("--kind", action="append", default=[], choices=KINDS, help="of this host")
    parser.add_argument("--keep-days", type=_positive, default=92, metavar="N")
    parser.add_argument(
        "--megabytes", type=_positive, default=50, metavar="N", help="for the record"
    )
    parser.add_argument("--metrics-file", type=Path, metavar="FILE", help="a Prometheus textfile")
    text = "the share of the workers that turn to the collector about a fault"
    parser.add_argument("--one-in", type=_positive, default=1, metavar="N", help=text)
    text = "a submit node or a central manager to probe"
    parser.add_argument(
        "--server", action="append", default=[], type=_address, metavar="ADDRESS:PORT", help=text
    )
    parser.add_argument("--no-probes", action="store_true", help="call no other host to measure")
    parser.add_argument("--gate", action="store_true", help="refuse new jobs that would fail")
    parser.add_argument("--build", help=argparse.SUPPRESS)  # tells the role which file is running


def _address(text: str) -> Address:
    host, port = split_host_port(text)
    return Address(str(ipaddress.ip_address(host)), port or DEFAULT_PORT)


def _whole(text: str) -> int:
    if not text.strip().isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} must be a whole number")
    return int(text)


def _positive(text: str) -> int:
    if not text.strip().isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} must be a whole number above 0")
    return int(text)
