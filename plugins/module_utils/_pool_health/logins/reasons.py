"""Why a login failed, from HTCondor's own words and this host's credentials, and what mends it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..credentials.facts import Credentials, Expiry
from ..credentials.methods import KERBEROS, SSL, TOKENS, between_hosts

RECONFIGURE = (
    "Then run `systemctl reload condor` on the host that you changed: a master whose logins fail"
    " may refuse condor_reconfig."
)
RENEWALS = {
    "certificate": "Have the certificate renewed, and put it in that file, with its key if that is"
    " new. The daemons read it at each login.",
    "ca": "Put the authority's new certificate in that file, on every host that has the old one."
    " If its key is new too, first add it beside the old one, and then renew each host's"
    " certificate. The daemons read them at each login.",
    "token": "Make a new token for the same identity with condor_token_create on the central"
    " manager, and put it in that file in place of the old one: a daemon presents the first token"
    " that it finds, even an expired one.",
}
_NEEDS = {
    TOKENS: "a token in SEC_TOKEN_SYSTEM_DIRECTORY that the other end's signing key signed, for"
    " its TRUST_DOMAIN, and clocks that agree",
    "PASSWORD": "the same SEC_PASSWORD_FILE as the other end",
    SSL: "a current certificate and its key at each end, from an authority in the other's"
    " AUTH_SSL_*_CAFILE, and the server's name in its certificate",
    "SCITOKENS": "a current token whose issuer the other end maps",
    KERBEROS: "a KDC that answers, a current keytab at each end, and clocks that agree",
    "MUNGE": "a running munged, with the other end's key",
}
_UNSAFE_FILE = re.compile(
    r"read_secure_file\((/[\w./@+-]{1,255})\): file must"
    r" (?:be owned by uid (\d{1,10}), was uid (\d{1,10})|not be readable by others)"
)
_KERBEROS_ERROR = re.compile(r"(?:AUTH_ERROR: |Kerberos server authentication error:)(.{1,200})")
_HAS_A_KEYTAB = re.compile("Cannot contact any KDC|Decrypt integrity|Preauthentication failed")
_KDC_FIX = (
    "Start the KDC that /etc/krb5.conf names, or mend its name or the way to its port 88. The"
    " keytab needs no change. Leave HTCondor running: only new logins need the KDC."
)
_KEYTAB_FIX = (
    "Give this host a keytab with its current key, as `ktadd` in kadmin or `ipa-getkeytab` does."
    " The daemons read it at each login."
)
_CLOCK_FIX = "Have chrony or systemd-timesyncd keep the time of this host and of the KDC."
# The libraries' words, what they mean, and the fix.
_OF_KERBEROS = (
    ("Cannot (?:contact any|find|resolve .* for) KDC", "No KDC answers this host", _KDC_FIX),
    (
        "Decrypt integrity|Preauthentication failed|Password incorrect|Key version",
        "The keytab{keytab} is stale, for the KDC has another key",
        _KEYTAB_FIX,
    ),
    (
        "No such file|Key table|Keytab contains no|Permission denied",
        "The keytab{keytab} is missing, or has no key for this host",
        _KEYTAB_FIX,
    ),
    (
        "Client not found|Client's (?:entry|credentials)|Password has expired",
        "The KDC has no valid principal for this host",
        f"Add this host's principal to the KDC, or enable it there. {_KEYTAB_FIX}",
    ),
    ("Clock skew", "This host's clock and the KDC's are apart", _CLOCK_FIX),
)
_SSL_ERROR = re.compile(r"depth: (\d+)\nerr (\d+):([\w -]{1,80})")
_EXPIRED = "10"


class Reason(NamedTuple):
    summary: str
    fix: str
    is_own: bool  # No peer has a part in it.
    expired: Expiry | None = None


def pool_methods(tried: Sequence[str], credentials: Credentials | None) -> list[str]:
    """By default HTCondor tries every method, also those that the pool never used."""
    return list(credentials.methods if credentials else ()) or between_hosts(list(tried))


def callers_methods(tried: Sequence[str], credentials: Credentials | None) -> list[str]:
    """A user may have another method than the daemons."""
    failed, own = between_hosts(list(tried)), pool_methods(tried, credentials)
    return [each for each in failed if each in own] or failed or own


def reason_for(
    clues: Sequence[str], methods: Sequence[str], credentials: Credentials | None, moment: float
) -> Reason | None:
    """Of this host's own login, which failed at that moment."""
    for each in credentials.expiries if credentials else ():
        if each.is_for_calls and each.end < moment:
            return Reason(each.told(moment), RENEWALS[each.kind], is_own=True, expired=each)
    return reason_in(clues, methods, credentials) or _distrust(clues, methods)


def reason_in(
    clues: Sequence[str], methods: Sequence[str], credentials: Credentials | None
) -> Reason | None:
    """What a daemon logs of its own files, whichever end of the login it is."""
    reads_secrets = not methods or not {TOKENS, "PASSWORD"}.isdisjoint(methods)
    unsafe = _unsafe_file(clues) if reads_secrets else None
    if unsafe or (methods and KERBEROS not in methods):
        return unsafe
    # Where Kerberos is only one of the methods, most hosts have no keytab and need none.
    is_pools = list(methods) == [KERBEROS]
    return _of_kerberos([e for e in clues if is_pools or _HAS_A_KEYTAB.search(e)], credentials)


def usual_fix(methods: Sequence[str]) -> str:
    """Where nothing says why."""
    if needs := [f"for {name}, {_NEEDS[name]}" for name in methods if name in _NEEDS]:
        return f"The caller needs one method that works: {'; '.join(needs)}. {RECONFIGURE}"
    return (
        "The caller needs a credential for a method that both ends have in"
        " SEC_*_AUTHENTICATION_METHODS, and the two must agree on SEC_*_ENCRYPTION, _INTEGRITY and"
        " _CRYPTO_METHODS. `condor_ping -debug:D_SECURITY` there shows what it tries."
        f" {RECONFIGURE}"
    )


def _unsafe_file(clues: Sequence[str]) -> Reason | None:
    if not (found := _UNSAFE_FILE.search("\n".join(clues))):
        return None
    file, wanted, owner = found.groups()
    if wanted:
        why = f"it must be owned by uid {wanted}, and its owner is uid {owner}"
        fix = f"`chown {wanted} {file}`"
    else:
        why, fix = "others may read it", f"`chmod 600 {file}`"
    return Reason(
        f"HTCondor will not read {file}: {why}.",
        f"If that file is the pool's, run {fix}. {RECONFIGURE}",
        is_own=True,
    )


def _of_kerberos(clues: Sequence[str], credentials: Credentials | None) -> Reason | None:
    keytab = f" {credentials.keytab}" if credentials and credentials.keytab else ""
    for said in _KERBEROS_ERROR.findall("\n".join(clues))[-1:]:
        for words, meaning, fix in _OF_KERBEROS:
            if re.match(words, said):
                return Reason(f"{meaning.format(keytab=keytab)} ({said}).", fix, is_own=True)
        return Reason(f"Kerberos says: {said}.", usual_fix([KERBEROS]), is_own=False)
    return None


def _distrust(clues: Sequence[str], methods: Sequence[str]) -> Reason | None:
    if SSL not in methods or not (found := _SSL_ERROR.search("\n".join(clues))):
        return None
    depth, number, said = found.groups()
    whose = "The collector's certificate" if depth == "0" else "A CA in the collector's chain"
    if number == _EXPIRED:
        fix = "Have it renewed. Health on the central manager names the file and the date."
        return Reason(f"{whose} has expired.", fix, is_own=False)
    fix = (
        "The collector needs a current certificate from an authority that the callers have in"
        " AUTH_SSL_CLIENT_CAFILE. Add an authority there only if it is the pool's own."
    )
    return Reason(f"{whose} is not trusted ({said}).", fix, is_own=False)
