"""How each fault was told."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..recording import Caused
from .incidents import Incident, is_in_place
from .kinds import KIND_OF_FINDING, right_kinds
from .truth import Truth

ON_TIME = 10  # seconds


class Verdict(NamedTuple):
    """Each step needs the one before, so nothing is gained by telling a fault in many ways."""

    fault: Caused
    jobs_hurt: int
    incidents: list[Incident]
    is_in_place: bool  # as one incident
    is_on_time: bool
    is_right_kind: bool


def judge_fault(fault: Caused, incidents: Sequence[Incident], truth: Truth) -> Verdict:
    about = [each for each in incidents if each.about == fault]
    in_place = len(about) == 1 and is_in_place(about[0], fault, truth)
    kinds = right_kinds(fault.act, truth.pool)
    return Verdict(
        fault,
        len({harm.job.id for harm in truth.harms_by(fault)}),
        about,
        in_place,
        in_place and abs(about[0].start - fault.began) <= ON_TIME,
        in_place and KIND_OF_FINDING.get(about[0].id) in kinds,
    )
