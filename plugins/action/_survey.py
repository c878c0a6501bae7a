"""Asks a host once, changing nothing, what each part would change or refuse. This is check mode."""

from __future__ import annotations

from typing import cast

from ..module_utils._calls import Answer
from ..module_utils._probe.interface import Probed
from ..plugin_utils._ansible.node_action import NodeAction
from ..plugin_utils._errors import HostError, OldPythonError
from ..plugin_utils._work import smoke
from ..plugin_utils._work.parts import PARTS


class ActionModule(NodeAction):
    def act(self) -> dict[str, object]:
        account = self.account
        if not self.given.takes_logins:
            smoke.leave_to_the_servers(self)
            if account.state == "present" and PARTS.keys() & account.parts:
                account.put_off["login"] = "passed over (poolnet_log_in), so nothing changed there."
            return {"steps": []}
        parts = [name for name in account.parts if name in PARTS]
        requests = {name: PARTS[name].question(self) for name in parts}
        if "smoke" in account.parts and not self.is_check:
            requests["paths"] = smoke.question(self)
        account.is_refused = True  # until every part has answered
        try:
            answers = self.send(requests, is_survey=True)
        except OldPythonError as error:
            if parts != ["shared_port"] or self.wanted.shared_port_implementation == "python":
                raise
            self.note("shared_port", f"The stock daemon serves here, because {error}")
            parts, answers = [], {}
        self._stop_at_refusals({name: answers[name] for name in parts})
        account.is_refused = False
        for name in parts:
            self.note(name, *answers[name]["notes"])
            steps = PARTS[name].steps_after(self, answers[name])
            if self.is_check:
                self.record(answers[name]["changes"])
            elif answers[name]["differs"] or account.todo:  # One change may call for another.
                account.todo += steps
        if "paths" in answers and not answers["paths"]["failure"]:
            smoke.PROBED.put(cast("Probed", answers["paths"]["result"]), account.run, self.host)
        return {"steps": account.todo}

    def _stop_at_refusals(self, answers: dict[str, Answer]) -> None:
        refusals = {name: each["failure"] for name, each in answers.items() if each["failure"]}
        # What every part says alike, such as that it needs root, is about this host alone.
        is_general = len(refusals) == len(answers) > 1 and len(set(refusals.values())) == 1
        self.account.stops_all = not is_general and any(PARTS[n].stops_all(self) for n in refusals)
        if refusals:
            raise HostError(" ".join(dict.fromkeys(refusals.values())))
