"""Decides whether our daemon can serve this node, by running the new file's own check."""

from __future__ import annotations

import tempfile

from .._condor.config import Config
from .._condor.master import OUR_PROGRAM_NAME
from .._node.commands import attempt
from .._node.errors import NodeError
from .interface import Request
from .settings import PROGRAM

_NEEDS_STOCK = 3


def reason_for_stock(request: Request, program: bytes, config: Config | None) -> str:
    """Why stock must serve here, or nothing if ours can."""
    implementation, version = request["implementation"], request["version"]
    if implementation == "stock":
        return "shared_port_implementation is stock"
    if request["needs_broker"]:
        return _unless_refused(
            implementation, "pool_collector_ccb is set, and ours is no CCB client"
        )
    if config and not PROGRAM.exists() and (own := _sites_own_program(config)):
        return _unless_refused(implementation, own)
    with tempfile.NamedTemporaryFile(prefix="poolnet-") as file:
        file.write(program)
        file.flush()
        # Through sh, since the temporary folder may be mounted noexec.
        done = attempt("sh", file.name, "--check-config" if config else "--version", timeout=120)
    complaint = " ".join(done.stderr.split())[-600:]
    if done.returncode == 0 and version in done.stdout:
        return ""
    if done.returncode != _NEEDS_STOCK:
        raise NodeError(f"The new daemon failed its own check, so nothing was changed: {complaint}")
    return _unless_refused(implementation, complaint)


def _sites_own_program(config: Config) -> str:
    if config.text("SHARED_PORT").endswith(("/condor_shared_port", f"/{OUR_PROGRAM_NAME}")):
        return ""
    return f"SHARED_PORT ({config.source('SHARED_PORT')}) names a program of your own"


def _unless_refused(implementation: str, complaint: str) -> str:
    if implementation == "python":
        raise NodeError(
            f"shared_port_implementation is python, but {complaint}. Set it to auto or stock here."
        )
    return complaint
