"""The certificates on which a daemon's SSL logins depend."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..._condor.config import Config
from ..._node.errors import NodeError
from ..._text import printable
from .certificates import Certificate, chain_of, read_certificates
from .facts import Expiry
from .methods import SSL, is_set, server_methods

SSL_SETTINGS = tuple(
    f"AUTH_SSL_{end}_{name}"
    for end in ("SERVER", "CLIENT")
    for name in ("CERTFILE", "KEYFILE", "CAFILE", "CADIR", "USE_DEFAULT_CAS")
)
_HASHED_NAME = re.compile(r"[0-9a-f]{8}\.\d+")  # OpenSSL reads no other file of a folder.
_SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")


def own_file(config: Config, end: str) -> Path | None:
    """Of a list, HTCondor keeps the last certificate that is there with its key."""
    pairs = zip(*(_listed(config, f"AUTH_SSL_{end}_{name}") for name in ("CERTFILE", "KEYFILE")))
    return next((own for own, key in reversed(list(pairs)) if own.exists() and key.exists()), None)


class SslFiles:
    """Each file is read once, for all the daemons."""

    def __init__(self) -> None:
        self._read = functools.cache(read_certificates)

    def expiries(self, config: Config, *, logs_in_by_ssl: bool) -> Iterator[Expiry]:
        # A collector makes itself a certificate that a pool with tokens never needs.
        is_offered = is_set(config, "AUTH_SSL_SERVER_CERTFILE") or logs_in_by_ssl
        serves = is_offered and not server_methods(config).isdisjoint({SSL, "SCITOKENS"})
        server = self._own(config, "SERVER") if serves else []
        client = self._own(config, "CLIENT") if logs_in_by_ssl else []
        # Peers are taken to have the authorities that this host has.
        if server:
            chain = chain_of(server, self._trusted(config, "CLIENT"))
            yield from _expiries(chain, server[0], for_callers=True)
        if client:
            chain = chain_of(client, self._trusted(config, "SERVER"))
            yield from _expiries(chain, client[0], for_calls=True)
        if logs_in_by_ssl:
            yield from _expiries(self._vouching(config, server or client), None, for_calls=True)

    def _own(self, config: Config, end: str) -> list[Certificate]:
        file = own_file(config, end)
        if file and not self._read(file):
            raise NodeError(f"{file} holds no certificate that can be read")
        return self._read(file) if file else []

    def _vouching(self, config: Config, own: list[Certificate]) -> list[Certificate]:
        """The authorities by which this host trusts its collector."""
        trusted = self._trusted(config, "CLIENT")
        chain = [each for each in chain_of(own, trusted) if each in trusted] if own else []
        # Which one signed for the collector is not known, but none outlasts the last to end.
        named = self._named(config, "CLIENT")
        return chain or sorted(named, key=lambda each: each.end)[-1:]

    def _named(self, config: Config, end: str) -> list[Certificate]:
        files = list(filter(Path.exists, _listed(config, f"AUTH_SSL_{end}_CAFILE")))[-1:]
        for folder in filter(os.path.isdir, config.text(f"AUTH_SSL_{end}_CADIR").split(":")):
            files += sorted(f for f in Path(folder).iterdir() if _HASHED_NAME.fullmatch(f.name))
        return [each for file in files for each in self._read(file)]

    def _trusted(self, config: Config, end: str) -> list[Certificate]:
        has_defaults = config.boolean(f"AUTH_SSL_{end}_USE_DEFAULT_CAS", default=True)
        bundles = map(Path, _SYSTEM_BUNDLES if has_defaults else ())
        return self._named(config, end) + [each for file in bundles for each in self._read(file)]


def _listed(config: Config, name: str) -> list[Path]:
    return [Path(each.strip()) for each in config.text(name).split(",") if each.strip()]


def _expiries(
    chain: list[Certificate],
    own: Certificate | None,
    *,
    for_calls: bool = False,
    for_callers: bool = False,
) -> Iterator[Expiry]:
    for each in chain:
        file = printable(str(each.file))
        yield Expiry(
            "certificate" if each == own else "ca",
            file,
            each.name,
            each.end,
            for_calls,
            for_callers,
        )
