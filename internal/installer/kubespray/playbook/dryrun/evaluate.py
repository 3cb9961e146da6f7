"""Answers gapready's request: what will this checkout's cluster.yml do with this inventory and these nodes?"""
from __future__ import annotations

import os
import re
from dataclasses import asdict
from typing import Any, Iterator

from ansible.errors import AnsibleError
from ansible.parsing.vault import is_encrypted_file
from ansible.playbook.play import Play

from .collect import Collector, Uses, said
from .downloads import downloads, settings
from .hosts import Host, first_of_each_kind
from .scope import Scope, is_unknown
from .walk import Walk

DEFAULTS_ROLES = ("kubespray_defaults", "kubespray-defaults")
PASSWORD_NAME = re.compile(r"pass|pw|secret|token|key|auth|cred", re.I)


def evaluate(request: dict[str, Any], manager: Any, loader: Any) -> dict[str, Any]:
    checkout = request["checkout"]
    answer: dict[str, Any] = {"kinds": [], "failures": []}
    hosts: list[Host] = []
    try:
        hosts = first_of_each_kind(manager, request["nodes"], request["assumed"])
        role = next((role for role in DEFAULTS_ROLES if os.path.isdir(f"{checkout}/roles/{role}/defaults")), DEFAULTS_ROLES[0])
        loader.set_basedir(checkout)
        play = Play.load({"hosts": "all", "roles": [role]}, variable_manager=manager, loader=loader)
        collector = Collector(checkout, play.get_roles()[0].get_default_vars(), manager.extra_vars)
        answer["failures"] = collector.failures
        walk = Walk(manager, loader, hosts, collector)
        walk.plays(walk.load(os.path.join(checkout, "cluster.yml")), checkout)
        for host in hosts:
            scope = walk.scope_in(play, host)
            answer["kinds"].append(describe(host, scope, collector))
    except Exception as error:
        answer.update(kinds=[], error=str(error) or repr(error), unexpected=not isinstance(error, AnsibleError))
    vaulted = dict.fromkeys(vault_values(loader, manager.extra_vars))
    answer["vaulted"] = [value for _, value in vaulted]
    answer["passwords"] = [value for name, value in vaulted if PASSWORD_NAME.search(name)]
    return answer


def describe(host: Host, scope: Scope, collector: Collector) -> dict[str, Any]:
    uses = collector.uses.get(host.name, Uses())
    groups = scope.get("group_names")
    kind = {**asdict(uses), "groups": groups, "hosts": [address(member, scope) for member in [host, *host.alike]]}
    kind["idle"] = not {"k8s_cluster", "etcd", "calico_rr"} & set(groups)
    if kind["idle"]:
        return kind
    try:
        kind["settings"] = settings(scope, collector.checkout)
        kind["needs"] = downloads(scope, collector.defaults, uses.downloads, collector.checkout)
    except Exception as error:  # a filter may raise anything
        kind.update(error=str(error), undecided=is_unknown(error))
    return kind


def address(host: Host, scope: Scope) -> dict[str, Any]:
    is_local = host.variables.get("ansible_connection") == "local"
    named = host.variables.get("ansible_host") or host.variables.get("ansible_ssh_host") or host.name
    own = scope.plus(host.own())
    ip = host.variables.get("ip") or host.variables.get("ip6")
    access_ip = host.variables.get("access_ip") or ip or host.facts.get("default_ipv4", {}).get("address", "")
    values = {"address": "localhost" if is_local else named, "ip": ip or "", "access_ip": access_ip}
    values["python"] = own.variables.get("ansible_python_interpreter", "")
    marks = {name: own.get("node_" + name) for name in ("labels", "taints") if "{{" not in str(own.variables.get("node_" + name))}
    return {"name": host.name, **marks, **{name: said(own, value) for name, value in values.items()}}


def vault_values(loader: Any, extra_vars: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Gives the name and text of every value that Ansible has read from a vault."""
    yield from strings("", extra_vars, False)
    for path, data in list(loader._FILE_CACHE.items()):
        with open(path, "rb") as file:
            yield from strings("", data, is_encrypted_file(file))


def strings(name: str, value: Any, is_vaulted: bool) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from strings(str(key), inner, is_vaulted)
    elif type(value).__name__ in ("AnsibleVaultEncryptedUnicode", "EncryptedString"):
        try:
            yield name, str(value)
        except AnsibleError:  # without its password, it reaches no output
            return
    elif isinstance(value, list):
        for inner in value:
            yield from strings(name, inner, is_vaulted)
    elif is_vaulted and isinstance(value, (str, int)) and not isinstance(value, bool):
        yield name, str(value)
