"""The authentication methods that a daemon's settings give it."""

from __future__ import annotations

import os

from ..._condor.config import Config
from ..._condor.raw_settings import DEFAULT

TOKENS, SSL, KERBEROS = "IDTOKENS", "SSL", "KERBEROS"
KEYTAB = "KERBEROS_SERVER_KEYTAB"
_SERVER_LEVELS = ("READ", "WRITE", "DAEMON", "NEGOTIATOR", "ADMINISTRATOR")
METHOD_SETTINGS = (
    *(f"SEC_{each}_AUTHENTICATION_METHODS" for each in ("DEFAULT", "CLIENT", *_SERVER_LEVELS)),
    *("SEC_DEFAULT_AUTHENTICATION", "SEC_DAEMON_AUTHENTICATION", KEYTAB),
)
_SPELLINGS = {"TOKEN": TOKENS, "TOKENS": TOKENS, "IDTOKEN": TOKENS, "SCITOKEN": "SCITOKENS"}
_NOT_BETWEEN_HOSTS = {"FS", "ANONYMOUS", "FAMILY", "MATCH", "UNDEFINED", ""}


def between_hosts(methods: list[str]) -> list[str]:
    names = (_SPELLINGS.get(each.upper(), each.upper()) for each in methods)
    return [each for each in dict.fromkeys(names) if each not in _NOT_BETWEEN_HOSTS]


def daemon_methods(config: Config) -> list[str]:
    """With which daemons log in to one another, the preferred one first."""
    offered = _methods(config, "CLIENT")
    return [each for each in _methods(config, "DAEMON") if each in offered]


def server_methods(config: Config) -> set[str]:
    return {each for level in _SERVER_LEVELS for each in _methods(config, level)}


def are_chosen(config: Config) -> bool:
    """HTCondor's own list has every method, and so says nothing of a pool."""
    return any(is_set(config, f"SEC_{n}_AUTHENTICATION_METHODS") for n in ("DAEMON", "DEFAULT"))


def is_proof_required(config: Config) -> bool:
    need = config.text("SEC_DAEMON_AUTHENTICATION") or config.text("SEC_DEFAULT_AUTHENTICATION")
    return need.upper() == "REQUIRED"


def is_set(config: Config, name: str) -> bool:
    return bool(config.text(name)) and config.source(name) != DEFAULT


def keytab_of(config: Config) -> str:
    named = config.text(KEYTAB) or os.environ.get("KRB5_KTNAME", "/etc/krb5.keytab")
    return named.removeprefix("FILE:")


def _methods(config: Config, level: str) -> list[str]:
    own = config.words(f"SEC_{level}_AUTHENTICATION_METHODS")
    return between_hosts(own or config.words("SEC_DEFAULT_AUTHENTICATION_METHODS"))
