"""Stands in for the modules with which Kubespray's download role fetches and unpacks, and records what it asks for."""
from __future__ import annotations

import os
import subprocess
from typing import Any

from ansible.plugins.action import ActionBase

# What `kubeadm config images list --config=FILE` prints, but for coredns and pause, which Kubespray drops.
KUBEADM = r"""#!/bin/sh
[ "$2" = images ] || exit 0
awk '/^imageRepository:/ {r = $2} /^kubernetesVersion:/ {v = $2}
  END {split("apiserver controller-manager scheduler proxy", n); for (i in n) print r "/kube-" n[i] ":" v}' "${4#--config=}"
"""


class ActionModule(ActionBase):
    def run(self, tmp: Any = None, task_vars: Any = None) -> dict[str, Any]:
        arguments, asked = self._task.args, ""
        if self._task.action == "get_url":
            asked = "%s %s" % (arguments["url"], arguments["checksum"])
            if "kubeadm" in arguments["dest"]:
                with open(arguments["dest"], "w", encoding="utf-8") as file:
                    file.write(KUBEADM)
        elif "images list" in arguments.get("_raw_params", ""):
            listed = subprocess.run(["bash", "-c", arguments["_raw_params"]], capture_output=True, text=True, check=True)
            return {"stdout_lines": listed.stdout.splitlines()}
        elif " pull " in arguments.get("_raw_params", ""):
            asked = "%s %s" % (arguments["_raw_params"].split()[-1], task_vars["wanted_arch"])
        if asked:
            with open(os.environ["RECORD"], "a", encoding="utf-8") as record:
                record.write("%s %s\n" % (task_vars["inventory_hostname"], asked))
        return {"msg": "OK", "rc": 0, "stdout": ""}
