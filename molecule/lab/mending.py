"""The steps by which an administrator follows a finding's fix. The fix must name each."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .playbooks import play
from .podman import shell
from .recordings import DAEMON

FAULTY_FILES = "/etc/condor/config.d/9?-fault.config"


class Advice(NamedTuple):
    fix: str
    hosts: Sequence[str]  # on which health found it
    afterwards: contextlib.ExitStack  # what is to be put back once the fault's cause has gone


class Step(NamedTuple):
    words: Sequence[str]  # that the fix must have
    take: Callable[[Advice], object]


def typed(start: str, on: str = "") -> Step:
    """The command that begins so, just as the fix prints it."""

    def take(advice: Advice) -> None:
        quoted = re.search(rf"`({re.escape(start)}[^`]*)`", advice.fix)
        for host in [on] if on else advice.hosts:
            shell(host, quoted[1] if quoted else start)

    return Step([start], take)


def done(words: str, script: str, on: str = "") -> Step:
    """What the fix asks for in words."""
    return Step([words], lambda advice: shell(on or advice.hosts[0], script))


def corrected(setting: str, on: str = "", *, called: str = "") -> Step:
    """The faulty line is deleted, and no daemon is told."""
    line = f"'^{setting} '"
    script = f"files=$(grep -l {line} {FAULTY_FILES}); sed -i /{line}/d $files"
    return done(called or setting, script, on)


def played(*words: str, **variables: object) -> Step:
    """site.yml, with these variables."""

    def take(advice: Advice) -> None:
        limit = f"--limit={','.join(advice.hosts)}"
        back = "playbooks/remove.yml" if DAEMON == "stock" else "site.yml"
        advice.afterwards.callback(play, back, limit)
        play("site.yml", limit, **variables)

    return Step(["site.yml", *words, *variables], take)


def waited(words: str, seconds: int) -> Step:
    return Step([words], lambda _advice: time.sleep(seconds))
