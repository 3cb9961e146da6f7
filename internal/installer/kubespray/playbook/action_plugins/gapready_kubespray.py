"""Evaluates a Kubespray checkout inside the site's own Ansible. The work is in the folder dryrun."""
from __future__ import annotations

import json
import os
import sys
from typing import Any

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: Any = None, task_vars: Any = None) -> dict[str, Any]:
        sys.path.insert(0, os.path.dirname(os.path.dirname(__file__)))
        from dryrun.evaluate import evaluate

        request = os.environ["GAPREADY_REQUEST"]
        with open(request, encoding="utf-8") as file:
            answer = evaluate(json.load(file), self._task.get_variable_manager(), self._loader)
        # A file, since Ansible would print the passwords in a task's result if the task failed.
        with open(request + ".answer", "w", encoding="utf-8") as file:
            json.dump(answer, file, default=str)
        return {}
