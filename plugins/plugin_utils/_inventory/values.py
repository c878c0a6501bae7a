"""Readers for the values of our variables. Each takes the usual spellings, or raises ValueError."""

from __future__ import annotations

import datetime
import functools
import ipaddress
import re
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._pool_health.history.times import parse_moment
from ...module_utils._pool_sysctl.added_settings import require_settable
from ...module_utils._pool_sysctl.model import PORT_RANGE, RESERVED_PORTS
from ...module_utils._pool_sysctl.plan import CONDOR_DEFAULTS
from ...module_utils._ports import Ports, condense, expand, split_host_port
from .._ansible.internals import decrypted

MAX_ITEMS = 20000
_NOT_COMMANDS = {"queue", "include", "use", "if", "else", "elif", "endif", "error", "warning"}
# Not a mistyped address, a range of them, or a mask in hexadecimal, which a resolver would take.
_HOST_NAME = re.compile(
    r"(?!([0-9]+(\.[0-9.-]*)?|0x[0-9a-fA-F]{8})$)\w[\w-]{0,62}(\.\w[\w-]{0,62})*\.?", re.ASCII
)
# A netmask, or Cisco's wildcard. No host has such an address.
_MASK = r"(?:(?:0|255)(?:\.[0-9]+){3}|(?:128|192|224|240|248|252|254)\.0\.0\.0)"
_BEFORE_PREFIX = re.compile(rf" ?/ ?|(?<=[0-9]) (?:(?:net)?mask )?(?={_MASK}(?: |$))")


def text(value: object) -> str:
    value = decrypted(value)
    if isinstance(value, bool) or not isinstance(value, (str, int, float)):
        raise ValueError(f"{value!r} must be a single word or number")
    if "{{" in str(value):  # With error_on_undefined_vars off, Ansible leaves it as it is.
        raise ValueError(f"{value!r} uses a variable that is undefined")
    return str(value).strip()


def switch(value: object) -> bool:
    try:
        return bool(boolean(value))
    except TypeError:
        raise ValueError(f"{value!r} must be true or false") from None


def number(low: int, high: int) -> Callable[[object], int]:
    def read(value: object) -> int:
        found = re.fullmatch(r"([0-9]{1,12})(?:\.0*)?", text(value))
        if found is None or not low <= int(found[1]) <= high:
            raise ValueError(f"{value!r} must be a whole number from {low} to {high}")
        return int(found[1])

    return read


def moment(value: object) -> str:
    """YAML makes a date of what looks like one."""
    written = value.isoformat() if isinstance(value, datetime.date) else text(value)
    parse_moment(written, time.time())
    return written


def choice(*words: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        if (word := text(value).lower()) not in words:
            raise ValueError(f"{value!r} must be one of {', '.join(words)}")
        return word

    return read


def items(value: object, separators: str = r"[,\s]+") -> list[str]:
    """A list, whose entries may themselves be lists in a string."""
    value = decrypted(value)
    entries = value if isinstance(value, Sequence) and not isinstance(value, str) else [value]
    found = [part.strip() for entry in entries for part in re.split(separators, text(entry))]
    if len(found) > MAX_ITEMS:
        raise ValueError(f"it has {len(found)} entries, and the limit is {MAX_ITEMS}")
    return [part for part in found if part]


def hosts(value: object) -> list[str]:
    """Networks in their normal form, and names that have yet to be resolved."""
    entries = _BEFORE_PREFIX.sub("/", " ".join(items(value))).split()
    return list(dict.fromkeys(map(_host, entries)))


@functools.cache  # A group's list is read again for each of its hosts.
def _host(entry: str) -> str:
    address, slash, prefix = entry.partition("/")
    if re.fullmatch(_MASK, entry):
        raise ValueError(f"{entry!r} is a mask, not an address. Write a network as 192.0.2.0/24")
    if prefix == "0.0.0.0":  # noqa: S104
        raise ValueError(f"{entry!r} may mean one host or all. End it in /32 or /0")
    try:
        host = split_host_port(address)[0]
        if not slash and _HOST_NAME.fullmatch(host):
            return host.lower()
        network = ipaddress.ip_network(host.partition("%")[0] + slash + prefix, strict=False)
    except ValueError:
        raise ValueError(
            f"{entry!r} is not an address, a name, or a network such as 192.0.2.0/24"
        ) from None
    mapped = getattr(network.network_address, "ipv4_mapped", None)
    return str(ipaddress.ip_network((mapped, network.prefixlen - 96)) if mapped else network)


def port_ranges(value: object) -> list[str]:
    entries = items(value, r"\s*,\s*|(?<=[0-9])\s+(?=[0-9])")
    return [str(Ports.parse(entry)) for entry in dict.fromkeys(entries)]


def path(value: object) -> str:
    if not re.fullmatch(r"(/[\w.+-]+)+", text(value), re.ASCII):
        raise ValueError(f"{value!r} must be an absolute path of letters, digits and . _ + -")
    return text(value)


def folder(value: object) -> Path:
    return Path(text(value)).expanduser()


def chain(value: object) -> str:
    words = text(value).split()
    name = " ".join([*map(str.lower, words[:1]), *words[1:]])
    if not re.fullmatch(r"(inet|ip|ip6)( [A-Za-z_][\w.-]*){2}", name, re.ASCII):
        raise ValueError(f"{value!r} must be a family, a table and a chain: 'inet filter input'")
    return name


def host_count(value: object) -> str:
    count = text(value).replace(" ", "")
    if not re.fullmatch(r"[1-9][0-9]{0,5}|(100|[1-9][0-9]?)%", count):
        raise ValueError(f"{value!r} must be a number of hosts or a share, such as 1 or 25%")
    return count


def batches(value: object) -> list[str]:
    return [host_count(size) for size in items(value, ",")] or ["100%"]


def account(value: object) -> str:
    if text(value) == "root" or not re.fullmatch(r"\w[\w.@-]{0,99}", text(value), re.ASCII):
        raise ValueError(f"{value!r} must be the name of an ordinary account")
    return text(value)


def submit_commands(value: object) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise ValueError("it must be a mapping, such as {accounting_group: ops}")
    commands = {text(k): str(v) if isinstance(v, bool) else text(v) for k, v in value.items()}
    for name, setting in commands.items():
        if not re.fullmatch(r"\+?[A-Za-z][\w.]*", name, re.ASCII) or name.lower() in _NOT_COMMANDS:
            raise ValueError(f"{name!r} must be the name of a submit command")
        if not setting.isprintable() or setting.endswith("\\"):
            raise ValueError(f"the value of {name} must be one line")
    return commands


def condor_settings(value: object) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise ValueError("it must be a mapping, such as {MAX_ACCEPTS_PER_CYCLE: 20}")
    settings = {
        text(k).upper(): str(v) if isinstance(v, bool) else text(v) for k, v in value.items()
    }
    for name, setting in settings.items():
        require_settable(name, setting)
    return settings


def overrides(value: object) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise ValueError("it must be a mapping, such as {net.core.somaxconn: 8192}")
    return dict(_override(text(name), setting) for name, setting in value.items())


def _override(name: str, value: object) -> tuple[str, str]:
    if name.upper() in CONDOR_DEFAULTS:
        return name.upper(), str(number(1, 2**31 - 1)(value))
    key = name.lower().replace("/", ".")
    if key == PORT_RANGE:
        ports = Ports.parse("-".join(items(value, r"[-:,\s]+")))
        if ports.low < 1024:
            raise ValueError(f"{key} must start at 1024 or above")
        return key, f"{ports.low} {ports.high}"
    if key == RESERVED_PORTS:
        return key, condense(expand(",".join(port_ranges(value))))
    if not re.fullmatch(r"(net|fs)(\.[\w-]+)+", key, re.ASCII):
        known = ", ".join(CONDOR_DEFAULTS)
        raise ValueError(f"{name!r} must be a kernel key under net or fs, or one of {known}")
    numbers = " ".join(items(value))
    if not re.fullmatch(r"[0-9]+( [0-9]+)*", numbers):
        raise ValueError(f"{key} must be a whole number, not {value!r}")
    return key, numbers
