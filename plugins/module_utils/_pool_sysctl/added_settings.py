"""poolnet_condor_settings: the settings that health's findings prescribe, and when each is safe."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .._condor.collector import status_rows
from .._condor.config import Config
from .._condor.master import has_jobs
from .._node.errors import NodeError
from .._node.processes import Process, descendants
from .._text import name_a_few, printable

REQUIREMENTS = "COLLECTOR_REQUIREMENTS"
_TEXT = r"[^$]*(\$\([\w.]+\)[^$]*)*"  # A macro's name, and none of HTCondor's functions.
_MACRO = r"\$\(([\w.]+)\)"
_NUMBER, _SWITCH = r"[0-9]{1,9}", "true|false"
# For each pattern of names, that of the values. A daemon that reads any other may exit.
_HARMLESS = {
    r"ALLOW_[A-Z_]+": _TEXT,  # if it only adds to the list
    r"COLLECTOR_(HOST|REQUIREMENTS)|CONDOR_(HOST|VIEW_HOST|VIEW_CLASSAD_TYPES)": _TEXT,
    r"CERTIFICATE_MAPFILE|NEGOTIATOR_SLOT_CONSTRAINT": _TEXT,
    r"MAX_ACCEPTS_PER_CYCLE|IN_(LOW|HIGH)PORT|DEAD_COLLECTOR_MAX_AVOIDANCE_TIME": _NUMBER,
    r"UPDATE_COLLECTOR_WITH_TCP": _SWITCH,
}
_HARMFUL = {
    r"(ALLOW|DENY)_[A-Z_]+|DAEMON_LIST|HAD_LIST|CCB_ADDRESS|TRUST_DOMAIN": _TEXT,
    r"NETWORK_(HOSTNAME|INTERFACE)|PRIVATE_NETWORK_(INTERFACE|NAME)|TCP_FORWARDING_HOST": _TEXT,
    r"DAEMON_SOCKET_DIR|SHARED_PORT_DAEMON_AD_FILE": _TEXT,
    r"SEC_[A-Z_]+_METHODS|SEC_PASSWORD_(FILE|DIRECTORY)|SEC_TOKEN_SYSTEM_DIRECTORY": _TEXT,
    r"SEC_[A-Z_]+_(AUTHENTICATION|ENCRYPTION|INTEGRITY)": "required|preferred|optional|never",
    r"ENABLE_IPV[46]": f"{_SWITCH}|auto",
    r"[A-Z]+_USES_SHARED_PORT": _SWITCH,
    r"MAX_JOBS_RUNNING|(MASTER|NEGOTIATOR|STARTD)_MAX_FILE_DESCRIPTORS": _NUMBER,
}
_SPARE_JOBS = 10  # that may start between the count and the reconfig


def require_settable(name: str, value: str) -> None:
    known = [forms for names, forms in (_HARMLESS | _HARMFUL).items() if re.fullmatch(names, name)]
    if not known:
        raise ValueError(
            f"{name!r} is not among the settings that it takes, which the manual's page on cures"
            " lists. Use the variable that the finding names, or a file of your own"
        )
    is_one_line = value.isprintable() and not value.endswith("\\")
    if not is_one_line or not re.fullmatch(known[-1], value, re.IGNORECASE):
        words = {_TEXT: "one line, with no $ but in $(NAME)", _NUMBER: "a whole number"}
        wanted = words.get(known[-1]) or f"one of {known[-1].replace('|', ', ')}"
        raise ValueError(f"{name} must be {wanted}")


def would_harm_jobs(
    before: Mapping[str, str], after: Mapping[str, str], site: Config, master: Process
) -> list[str]:
    """The settings whose change could evict, or cut off, a job that runs here or from here."""
    harmful = [
        name
        for name in {**before, **after}
        if before.get(name) != after.get(name)
        and not all(_is_harmless(name, each[name]) for each in (before, after) if name in each)
    ]
    if "MAX_JOBS_RUNNING" in harmful:
        limit = int(after.get("MAX_JOBS_RUNNING") or site.integer("MAX_JOBS_RUNNING", 0))
        if limit > _SPARE_JOBS + 1.1 * sum(p.name == "condor_shadow" for p in descendants(master)):
            harmful.remove("MAX_JOBS_RUNNING")
    return harmful if harmful and has_jobs(master) else []


def require_members_to_pass(requirements: str, site: Config) -> None:
    """A collector drops an ad that fails COLLECTOR_REQUIREMENTS, and by default logs nothing."""
    own = site.text(REQUIREMENTS, "true")
    expression = requirements.replace(f"$({REQUIREMENTS}:true)", own)
    macros = Config(re.findall(_MACRO, expression), "COLLECTOR")
    expression = re.sub(_MACRO, lambda found: macros.text(found[1].upper()), expression)
    failing = re.sub(r"(?i)\bTARGET\.", "", f"({own}) =?= true && ({expression}) =!= true")
    rows = status_rows(
        "any", f'MyType != "Collector" && Machine =!= undefined && {failing}', ["Machine"]
    )
    if rows:
        raise NodeError(
            f"poolnet_condor_settings: with that {REQUIREMENTS} the collector would drop"
            f" {printable(name_a_few(sorted(row[0] for row in rows), 5))}. Nothing was changed."
            " Retire those hosts first, or change the expression."
        )


def _is_harmless(key: str, value: str) -> bool:
    name = key.rpartition(".")[2]
    if name.startswith("ALLOW_") and not value.upper().startswith((f"$({name})", f"$({name}:")):
        return False
    return any(re.fullmatch(names, name) for names in _HARMLESS)
