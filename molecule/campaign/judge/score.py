"""All of the judge's verdicts on one recording, and the figures that sum them up."""

from __future__ import annotations

from collections import Counter

from ..recording import Recording
from .faults import judge_fault
from .incidents import read_report
from .jobs import judge_naming
from .stories import ended_by_the_network, false_statements
from .truth import Truth


class Score:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.truth = truth = Truth(recording)
        told = read_report(recording.incidents, truth)
        self.incidents = [each for entry in told for each in entry.incidents]
        self.verdicts = [judge_fault(fault, self.incidents, truth) for fault in truth.faults]
        self.false_incidents = [
            each for each in self.incidents if not (each.about and each.about.act.is_fault)
        ]
        self.namings = [(job, judge_naming(job, one, truth)) for one in told for job in one.jobs]
        self.suffered = {harm.job.id for harm in truth.harms if harm.is_proved}
        self.false_stories = {
            (story.submit, story.job): found
            for story in recording.stories
            if (found := list(false_statements(story, truth)))
        }

    def figures(self) -> dict[str, int]:
        return self._of_faults() | self._of_jobs() | self._of_stories()

    def _of_faults(self) -> dict[str, int]:
        hurt = [each for each in self.verdicts if each.jobs_hurt]
        others = [each for each in self.verdicts if not each.jobs_hurt]
        return {
            "faults": len(self.verdicts),
            "hurt": len(hurt),
            "told": sum(bool(each.incidents) for each in hurt),
            "as_one": sum(len(each.incidents) == 1 for each in hurt),
            "in_place": sum(each.is_in_place for each in hurt),
            "on_time": sum(each.is_on_time for each in hurt),
            "right_kind": sum(each.is_right_kind for each in hurt),
            "others": len(others),
            "others_in_place": sum(each.is_in_place for each in others),
            "incidents": len(self.incidents),
            "at_ordinary_events": sum(bool(each.about) for each in self.false_incidents),
            "at_nothing": sum(not each.about for each in self.false_incidents),
        }

    def _of_jobs(self) -> dict[str, int]:
        found = {job for job, naming in self.namings if naming == "right"}
        counts = Counter(naming for _job, naming in self.namings)
        return {
            "jobs": sum(bool(job.runs) for job in self.truth.jobs.values()),
            "suffered": len(self.suffered),
            "named": len(found),
            "missed": len(self.suffered - found),
            "namings": len(self.namings) - counts["not provable"],
            "right_namings": counts["right"],
            "another_cause": counts["another cause"],
            "unharmed": counts["unharmed"],
            "not_provable": counts["not provable"],
            "unexplained": len({h.job.id for h in self.truth.harms if h.is_unexplained}),
        }

    def _of_stories(self) -> dict[str, int]:
        stories = self.recording.stories
        by_network = [each for each in stories if ended_by_the_network(each, self.truth)]
        return {
            "stories": len(stories),
            "false_stories": len(self.false_stories),
            "empty_stories": sum(not each.told.get("attempts") for each in stories),
            "by_network": len(by_network),
            "says_network": sum(each.told.get("is_network") is True for each in by_network),
        }
