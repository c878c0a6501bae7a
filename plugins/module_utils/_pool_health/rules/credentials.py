"""Certificates and tokens that the daemons use, and whose time is running out."""

from __future__ import annotations

from collections.abc import Iterator

from ..credentials.facts import Expiry
from ..evidence import Evidence
from ..findings import WARNING, Calls, Finding, iso_time
from ..logins.reasons import RENEWALS

_DAY = 86400
_SHORT_LIVED = " If it is renewed by itself in time, lower poolnet_expiry_warning_days."


def credential_expired(evidence: Evidence) -> Iterator[Finding]:
    for each in _expiries(evidence):
        if each.end < evidence.now:
            yield Finding(
                "credential_expired",
                WARNING,
                f"{each.told(evidence.now)} Sessions that began before go on, and new ones fail.",
                _facts(each),
                RENEWALS[each.kind],
                subject=each.file,
                calls=None if each.is_for_callers else Calls("failed", "", ()),
            )


def credential_expiring(evidence: Evidence) -> Iterator[Finding]:
    for each in _expiries(evidence):
        if 0 <= each.end - evidence.now < evidence.expiry_warning_days * _DAY:
            yield Finding(
                "credential_expiring",
                WARNING,
                f"{each.told(evidence.now)} From then on, new logins will fail.",
                _facts(each),
                RENEWALS[each.kind] + _SHORT_LIVED,
                subject=each.file,
            )


def _expiries(evidence: Evidence) -> tuple[Expiry, ...]:
    return evidence.credentials.expiries if evidence.credentials else ()


def _facts(expiry: Expiry) -> dict[str, object]:
    return {"kind": expiry.kind, "file": expiry.file, "expires": iso_time(expiry.end)}
