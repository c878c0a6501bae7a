"""What is known of the credentials that this host's daemons use. It holds no secret."""

from __future__ import annotations

import time
from typing import Literal, NamedTuple

from ..interface import CredentialEnd

WARNING_DAYS = 14
_NOUNS = {"certificate": "certificate", "ca": "CA certificate", "token": "token"}


class Expiry(NamedTuple):
    kind: Literal["certificate", "ca", "token"]
    file: str
    name: str  # a certificate's
    end: int
    is_for_calls: bool  # This host's own logins need it.
    is_for_callers: bool

    def told(self, now: float) -> str:
        date = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(self.end))
        what = " ".join(filter(None, (_NOUNS[self.kind], self.name and f"of {self.name}")))
        return f"The {what} in {self.file} {'expired' if self.end < now else 'expires'} on {date}."


class Credentials(NamedTuple):
    methods: tuple[str, ...] = ()  # with which the daemons log in to other hosts
    expiries: tuple[Expiry, ...] = ()  # the soonest first
    files: tuple[str, ...] = ()
    changed: float = 0  # when one of those files last did
    keytab: str = ""
    map_file: str = ""
    is_proof_required: bool = False
    version: str = ""  # HTCondor's, which reads the access lists

    def ends(self) -> list[CredentialEnd]:
        """The soonest of each kind in each file."""
        soonest = {(each.kind, each.file): each.end for each in reversed(self.expiries)}
        return [
            CredentialEnd(kind=kind, file=file, expires=end)
            for (kind, file), end in sorted(soonest.items(), key=lambda each: each[1])
        ]
