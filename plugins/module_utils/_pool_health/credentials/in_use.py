"""Works out which credentials this host's daemons use, from their settings and a fresh login."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..._condor.config import Config
from ..._condor.layout import COLLECTOR_SETTINGS, named_collectors
from ..._node.changes import stat_of
from ..._text import printable
from ..pool.login import Login
from .facts import Credentials, Expiry
from .methods import (
    KERBEROS,
    METHOD_SETTINGS,
    SSL,
    TOKENS,
    are_chosen,
    between_hosts,
    daemon_methods,
    is_proof_required,
    keytab_of,
)
from .ssl_files import SSL_SETTINGS, SslFiles, own_file
from .tokens import (
    NEVER,
    TOKEN_SETTINGS,
    Token,
    is_requested_by,
    presented,
    read_tokens,
    token_folder,
)

_SIGNING_KEY, _MAP_FILE = "SEC_PASSWORD_FILE", "CERTIFICATE_MAPFILE"
_SETTINGS = (
    *(*METHOD_SETTINGS, *SSL_SETTINGS, *TOKEN_SETTINGS, *COLLECTOR_SETTINGS),
    *(_SIGNING_KEY, _MAP_FILE, "TRUST_DOMAIN", "FLOCK_TO", "CONDOR_VERSION"),
)


def credentials_of(
    daemons: Iterable[str], logins: Sequence[Login], sessions: Sequence[str] = ()
) -> Credentials:
    """`sessions` has the methods by which the daemons' ads came."""
    seen = between_hosts([*(each.method for each in logins if each.is_authorized), *sessions])
    configs = {name: Config(_SETTINGS, name.upper()) for name in daemons}
    methods: list[str] = []
    expiries: list[Expiry] = []
    files: list[str] = []
    ssl_files = SslFiles()
    for name, config in configs.items():
        used = seen or _likely_methods(config, name)
        methods += used
        expiries += ssl_files.expiries(config, logs_in_by_ssl=SSL in used)
        if TOKENS in used:
            expiries += _token_expiries(config, name, logins)
            folder = token_folder(config)
            files += map(str, (folder, *folder.glob("*"), config.text(_SIGNING_KEY)))
        if KERBEROS in used:
            files.append(keytab_of(config))
    files = sorted({*files, *(each.file for each in expiries)} - {""})
    first = next(iter(configs.values()))
    return Credentials(
        methods=tuple(dict.fromkeys(methods)),
        expiries=_merged(expiries),
        files=tuple(map(printable, files)),
        changed=max((s.st_ctime for each in files if (s := stat_of(Path(each)))), default=0),
        keytab=printable(keytab_of(first)),
        map_file=printable(first.text(_MAP_FILE)),
        is_proof_required=is_proof_required(first),
        version=printable(first.text("CONDOR_VERSION")),
    )


def _likely_methods(config: Config, daemon: str) -> list[str]:
    """The first that this host is set up for; or else the one whose credential it has lost."""
    listed = daemon_methods(config)
    equipped = (each for each in listed if _has_credential(each, config, daemon))
    if first := next(equipped, None):
        return [first]
    if are_chosen(config):
        return listed[:1]
    usual = [TOKENS, KERBEROS] if os.path.exists(keytab_of(config)) else [TOKENS]
    return usual if is_proof_required(config) else []


def _has_credential(method: str, config: Config, daemon: str) -> bool:
    if method == TOKENS:
        return bool(read_tokens(config, daemon)) or os.path.exists(config.text(_SIGNING_KEY))
    if method == SSL:
        return own_file(config, "CLIENT") is not None
    # A host may have a keytab for its users' sake alone.
    return are_chosen(config) and (method != KERBEROS or os.path.exists(keytab_of(config)))


def _token_expiries(config: Config, daemon: str, logins: Sequence[Login]) -> Iterator[Expiry]:
    tokens = read_tokens(config, daemon)
    seen = {each.issuer: each.token_file for each in logins if each.issuer}
    issuers = {*seen} or _likely_issuers(config, tokens)
    if daemon == "schedd":
        issuers |= {each.partition(":")[0] for each in config.words("FLOCK_TO")}
    for issuer in issuers:
        # A tool does not prefer the token that this daemon asked for, as the daemon does.
        requested = [each for each in tokens if is_requested_by(daemon, each.file)]
        opened = [each for each in tokens if str(each.file) == seen.get(issuer)]
        choices = (presented(each, issuer) for each in (requested, opened, tokens))
        if (token := next(filter(None, choices), None)) and token.end != NEVER:
            file = printable(str(token.file))
            yield Expiry("token", file, "", token.end, is_for_calls=True, is_for_callers=False)


def _likely_issuers(config: Config, tokens: list[Token]) -> set[str]:
    """Only the collector knows its trust domain, which this host's settings usually repeat."""
    issuers = {each.issuer for each in tokens}
    named = {*config.words("TRUST_DOMAIN")[:1], *(each.host for each in named_collectors(config))}
    has_no_other_way = len(issuers) == 1 and not os.path.exists(config.text(_SIGNING_KEY))
    return issuers if has_no_other_way else issuers & named


def _merged(expiries: list[Expiry]) -> tuple[Expiry, ...]:
    merged: dict[tuple[int, str, str], Expiry] = {}
    for each in expiries:
        known = merged.get(key := (each.end, each.file, each.name), each)
        merged[key] = known._replace(
            is_for_calls=known.is_for_calls or each.is_for_calls,
            is_for_callers=known.is_for_callers or each.is_for_callers,
        )
    return tuple(merged[key] for key in sorted(merged))
