"""Tells a node's old Python from other failures, since our modules cannot even be parsed there."""

from __future__ import annotations

import contextlib
import re
import shlex

from ansible.errors import AnsibleConnectionFailure

from .internals import InternalsAction

_OLDEST = (3, 9)
# First those that suit the most releases of ansible-core.
_NAMES = " ".join(f"python3.{minor}" for minor in (11, 12, 13, 10, 9, 14))
_LIST_RECENT = f"for name in {_NAMES}; do $name -c '' 2> /dev/null && command -v $name; done"


def old_python_advice(action: InternalsAction) -> str:
    """After a module has failed: what to do, or nothing if its Python was recent enough."""
    python = shlex.join(shlex.split(action.used_python()))
    output = ""
    with contextlib.suppress(AnsibleConnectionFailure):
        output = action.output_of(f"{python} -V 2>&1; {_LIST_RECENT}")
    found = re.search(r"Python (\d+)\.(\d+)", output)
    if found is None or (int(found[1]), int(found[2])) >= _OLDEST:
        return ""
    recent = re.search(r"(?m)^/\S+/python3\.\d+(?=\s|$)", output)
    fix = (
        f"Set ansible_python_interpreter={recent[0]} for this host."
        if recent
        else "Install one, such as the package python3.11, and name it in"
        " ansible_python_interpreter."
    )
    return (
        f"{python} is {found[0]}, and this collection needs 3.9 or later. Nothing was changed."
        f" {fix}"
    )
