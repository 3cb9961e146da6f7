"""An Ansible callback that prints what happens as lines of JSON. It also runs on Python 2.7, hence the type comments."""
from __future__ import absolute_import

import json
import sys

from ansible.plugins.callback import CallbackBase

MYPY = False
if MYPY:
    from typing import Any


def emit(**event):
    # type: (**Any) -> None
    # A worker's warning may have left a line open.
    sys.stdout.write("\n@gapready %s\n" % json.dumps(event))
    sys.stdout.flush()


def emit_result(result, failed):
    # type: (Any, bool) -> None
    # Ansible 2.19 made these public, and deprecated the older names.
    host, task, values = [
        getattr(result, name if hasattr(result, name) else "_" + name) for name in ("host", "task", "result")
    ]
    emit(host=host.name, task=task.name, failed=failed, message=u"%s" % (values.get("msg", ""),), answer=values.get("gapready"))


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "gapready_events"

    def v2_playbook_on_play_start(self, play):
        # type: (Any) -> None
        emit(hosts=list(play.get_variable_manager().get_vars(play=play)["ansible_play_hosts_all"]))

    def v2_runner_on_ok(self, result):
        # type: (Any) -> None
        emit_result(result, False)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        # type: (Any, bool) -> None
        emit_result(result, True)

    def v2_runner_on_unreachable(self, result):
        # type: (Any) -> None
        emit_result(result, True)
