"""Readers for the variables whose entries are mappings. Each raises ValueError."""

from __future__ import annotations

import difflib
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import urlsplit

from ...module_utils._pool_health.catalogue import CATALOGUE
from ...module_utils._pool_health.history.times import parse_moment
from ...module_utils._pool_watch.interface import Acceptance
from ...module_utils._probe.services import PORTS, Need, address_of
from ...module_utils._text import printable
from . import values

_MAX_NEEDS, _MAX_ACCEPTED, _LONGEST = 20, 200, 500
_HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-f:.]+", re.ASCII)


def needs(value: object) -> list[Need]:
    found = []
    for entry in _entries(value, _MAX_NEEDS):
        if isinstance(entry, Mapping):
            found.append(_need(_fields(entry, "service", "proxy", "jobs")))
        else:
            found += [_need({"service": each}) for each in values.items(entry)]
    if len(found) > _MAX_NEEDS:
        raise ValueError(f"it has {len(found)} entries, and the limit is {_MAX_NEEDS}")
    return found


def acceptances(value: object) -> list[Acceptance]:
    found = []
    for entry in _entries(value, _MAX_ACCEPTED):
        if not isinstance(entry, Mapping):
            raise ValueError(f"{entry!r} must be a mapping with an id or hosts, and a reason")
        found.append(_acceptance(_fields(entry, "id", "hosts", "reason", "start", "end")))
    return found


def _entries(value: object, most: int) -> Iterator[object]:
    entries = value if isinstance(value, Sequence) and not isinstance(value, str) else [value]
    if len(entries) > most:
        raise ValueError(f"it has {len(entries)} entries, and the limit is {most}")
    return iter(entries)


def _fields(entry: Mapping[object, object], *known: str) -> dict[str, object]:
    fields = {values.text(key).lower(): value for key, value in entry.items()}
    if unknown := sorted(fields.keys() - set(known)):
        raise ValueError(f"an entry has {unknown[0]!r}, and may have only {', '.join(known)}")
    return {key: value for key, value in fields.items() if value not in (None, "")}


def _need(fields: Mapping[str, object]) -> Need:
    if "service" not in fields:
        raise ValueError("each entry needs a service: host:port, or a URL")
    service, jobs = _service(values.text(fields["service"])), fields.get("jobs", "")
    proxy = _service(values.text(fields["proxy"])) if "proxy" in fields else ""
    if proxy and ("://" not in service or proxy.startswith("https:")):
        raise ValueError(f"{service} has a proxy, so it must be a URL, and the proxy plain HTTP")
    expression = " ".join((str(jobs) if isinstance(jobs, bool) else values.text(jobs)).splitlines())
    if len(expression) > _LONGEST or not expression.isprintable() or expression.endswith("\\"):
        raise ValueError(f"the jobs of {service} must be plain text of {_LONGEST} letters at most")
    return Need(service=service, proxy=proxy and str(address_of(proxy)), jobs=expression)


def _service(text: str) -> str:
    if "@" in text or "?" in text:  # It is not quoted, since that part may be a secret.
        raise ValueError("a URL must have no password and no query, as any user can read the list")
    try:
        address, parts = address_of(text), urlsplit(text)
        is_plain = re.fullmatch(rf"[!-~]{{1,{_LONGEST}}}", text) and _HOST.fullmatch(address.host)
        if is_plain and "://" in text and parts.scheme in PORTS:
            return parts._replace(netloc=parts.netloc.lower(), fragment="").geturl()
        if is_plain and "/" not in text:
            return str(address)
    except (KeyError, ValueError):
        pass
    raise ValueError(f"{text[:80]!r} must be host:port, or a URL that begins with http or https")


def _acceptance(fields: Mapping[str, object]) -> Acceptance:
    finding = values.text(fields.get("id", "")).lower().replace("-", "_")
    entry = Acceptance(
        id=finding,
        hosts=values.items(fields.get("hosts", ""), r"[,;\s]+"),
        reason=printable(" ".join(values.text(fields.get("reason", "")).split())),
        start=_date(fields.get("start"), is_end=False),
        end=_date(fields.get("end"), is_end=True),
    )
    if finding and finding not in CATALOGUE:
        nearest = difflib.get_close_matches(finding, CATALOGUE, 1, 0)[0]
        raise ValueError(f"{finding!r} is the id of no finding. The nearest is {nearest}")
    if not entry["reason"]:
        raise ValueError("each entry needs a reason")
    if not finding and not (entry["hosts"] and entry["start"] and entry["end"]):
        raise ValueError(
            "an entry without an id is a maintenance window: give hosts, start and end"
        )
    if entry["start"] and entry["end"] and entry["end"] <= entry["start"]:
        raise ValueError(f"the entry {entry['reason']!r} must end after it starts")
    return entry


def _date(value: object, *, is_end: bool) -> float | None:
    """A time without its day would be another one in each run."""
    if value is None:
        return None
    written = values.moment(value)
    if not re.search(r"\d{4}|\d+/\d+/\d+", written) or re.fullmatch(r"\d{1,7}\D*", written):
        raise ValueError(f"{written!r} must have a date, such as 2027-03-14 or 2027-03-14 08:00")
    return parse_moment(written, time.time(), is_end=is_end)
