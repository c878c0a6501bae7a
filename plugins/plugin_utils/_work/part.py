"""What the survey and the batches need to know of each part of the collection's work."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ...module_utils._calls import Answer
from .._ansible.node_action import NodeAction

WATCH = "for HTCondor to reread its settings, and to see that jobs and ads come through"
Step = Callable[[NodeAction], "Mapping[str, object] | None"]


class Part(NamedTuple):
    question: Callable[[NodeAction], Mapping[str, object]]  # its request in the survey
    # Takes in the answer, and gives the steps that the host needs if it is to change.
    steps_after: Callable[[NodeAction, Answer], list[str]]
    steps: Mapping[str, Step]
    # Whether other hosts must not change while this one refuses.
    stops_all: Callable[[NodeAction], bool] = lambda _action: False
