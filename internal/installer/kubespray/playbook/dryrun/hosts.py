"""Sorts the hosts into kinds, so that the playbook is evaluated for one host of each kind."""
from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ansible.module_utils.facts.system.distribution import Distribution

# OWN matches the variables in which hosts of one kind may differ.
OWN = re.compile(r"ansible_\w+|inventory_hostname\w*|(access_)?ip6?|etcd_member_name|node_labels|node_taints")
USES_OWN = re.compile(r"\b(%s)\b" % OWN.pattern)
NAMES_HOST = re.compile(r"\b(inventory_hostname|ansible_host|ip)\b")
SHARED = {"groups", "hostvars", "vars", "omit"}
SYSTEM_FACTS = ("architecture", "distribution", "distribution_version")


@dataclass(eq=False)
class Host:
    entry: Any
    # variables are the inventory's, before the playbook adds the host to any group.
    variables: dict[str, Any]
    # facts have Ansible's names. files has the text of some of the node's files.
    facts: dict[str, Any]
    files: dict[str, str]
    # alike are the other hosts of the kind. Only its first host has them.
    alike: list[Host] = field(default_factory=list)
    # results are what set_fact, include_vars and register have left.
    results: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.entry.name

    def own(self) -> dict[str, Any]:
        """Returns the variables in which the host may differ from the first of its kind."""
        own = {name: value for name, value in self.variables.items() if OWN.fullmatch(name)}
        facts = {"ansible_" + name: value for name, value in self.facts.items()}
        return {**own, **facts, "ansible_facts": self.facts}


def first_of_each_kind(manager: Any, nodes: dict[str, Any], assumed: dict[str, Any]) -> list[Host]:
    """A host that was not read gets the assumed facts."""
    inventory = manager._inventory
    inventory.remove_restriction()  # to the hosts of our own play
    # Many tasks run only on the first host of a group, which therefore has to stand for its kind.
    leaders = [inventory.get_hosts(group)[:1] for group in ("kube_control_plane", "kube-master", "etcd") if group in inventory.groups]
    kinds: dict[str, Host] = {}
    for entry in dict.fromkeys(sum(leaders, []) + inventory.get_hosts("all")):
        node = nodes.get(entry.name, assumed)
        facts = dict(node["facts"])
        facts.setdefault("os_family", Distribution.OS_FAMILY.get(facts["distribution"], facts["distribution"]))
        host = Host(entry, manager.get_vars(host=entry, include_hostvars=False), facts, node["files"])
        manager.set_host_facts(entry.name, {"ansible_" + name: value for name, value in facts.items()})
        first = kinds.setdefault(kind_of(host), host)
        if first is not host:
            first.alike.append(host)
    return list(kinds.values())


def kind_of(host: Host) -> str:
    settings = {name: value for name, value in host.variables.items() if name not in SHARED and not OWN.fullmatch(name)}
    has_own_address = any(name.endswith(("_url", "_repo", "_host")) and NAMES_HOST.search(str(value)) for name, value in settings.items())
    system = [host.facts[name] for name in SYSTEM_FACTS]
    return json.dumps([settings, system, host.files, sorted(host.facts), has_own_address and host.name], default=str, skipkeys=True)
