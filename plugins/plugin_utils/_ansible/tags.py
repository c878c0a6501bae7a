"""Refuses tags that miss. Ansible would run nothing, or what was to be skipped, and exit with 0."""

from __future__ import annotations

import difflib
from collections.abc import Collection

from .._errors import InputError
from .internals import Outline, tags_skipped_by_configuration

_ANSIBLES_OWN = {"all", "always", "never", "tagged", "untagged"}
_ONLY_CHECK = "none"
_SKIPPED_BY_MOLECULE = {"notest", "molecule-notest", "molecule-idempotence-notest"}


def check_tags(outline: Outline, wanted: Collection[str], skipped: Collection[str]) -> None:
    known = sorted(outline.tags - _ANSIBLES_OWN)
    unknown = {
        "--tags": set(wanted) - {_ONLY_CHECK, *_ANSIBLES_OWN, *known},
        "--skip-tags": set(skipped) - {*_SKIPPED_BY_MOLECULE, *_ANSIBLES_OWN, *known},
    }
    choices = f"The tags are {', '.join(known)}." if known else "This playbook has no tags."
    for option, tags in unknown.items():
        for tag in sorted(tags):
            near = difflib.get_close_matches(tag.lower(), known, 1, 0.75)
            # ansible.cfg serves other playbooks too.
            is_for_others = option == "--skip-tags" and tag in tags_skipped_by_configuration()
            if near or not (outline.may_hide_tags or is_for_others):
                hint = f"Did you mean {near[0]}?" if near else choices
                if outline.may_hide_tags:
                    hint += (
                        " If it is in a file that you include, put it on the including task too."
                    )
                raise InputError(f"{option}: no task has the tag {tag}. {hint} Nothing ran.")
    if not (outline.has_chosen_task or outline.has_other_plays or set(wanted) == {_ONLY_CHECK}):
        raise InputError(f"--tags and --skip-tags leave no task to run. {choices} Nothing ran.")
