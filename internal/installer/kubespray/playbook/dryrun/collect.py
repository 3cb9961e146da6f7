"""Notes what the tasks of an install will ask for, and which of its assertions will fail."""
from __future__ import annotations

import functools
import glob
import json
import os
import re
from dataclasses import dataclass, field, replace
from typing import Any, Callable

from .downloads import origin, read, upstream
from .hosts import OWN, USES_OWN
from .scope import UNKNOWN, Scope, is_unknown, trusted
from .walk import INCLUDES, Step, action_of, file_of, find_file, role_of, unless_skipped

# PRECHECKS matches the files in which Kubespray checks the inventory and the nodes before it installs anything.
PRECHECKS = re.compile(r"(ansible_version|verify-settings|set_facts|validate_inventory/tasks/.*)\.ya?ml$")
# These roles apply manifests that are not in the checkout.
FOREIGN_MANIFESTS = ("kubernetes-apps/argocd", "network_plugin/custom_cni")
IMAGE_LINE = re.compile(r"""^[ \t-]*image:[ \t]*["']?([^\s"'].*?)["']?[ \t]*(?:#.*)?$""", re.M)
BASEURL_LINE = re.compile(r"^baseurl[ \t]*=[ \t]*(.+)$", re.M)
EXPRESSION = re.compile(r"\{\{(?:(?!\{%).)*?\}\}", re.S)
URL = re.compile(r"\b(?:https?|ftp)://[^\s\]]+")


@dataclass
class Uses:
    """What the tasks on one kind of host ask for."""

    packages: list[str] = field(default_factory=list)
    # maybe_packages depend on what only the install can know. added_packages come from a source that Kubespray adds.
    maybe_packages: list[str] = field(default_factory=list)
    added_packages: list[str] = field(default_factory=list)
    sources: list[dict[str, str]] = field(default_factory=list)
    # downloads are the entries of that table which roles other than download ask for.
    downloads: list[str] = field(default_factory=list)
    images: list[dict[str, str]] = field(default_factory=list)
    # configs are the runtime's config files, each with its text or with the error of its template.
    configs: list[dict[str, str]] = field(default_factory=list)
    # unlisted are the roles that use something which cannot be listed.
    unlisted: list[dict[str, str]] = field(default_factory=list)
    pings: bool = False
    subscribes: bool = False
    cilium_flags: str | None = None


class Collector:
    def __init__(self, checkout: str, defaults: dict[str, Any], extra_vars: dict[str, Any]) -> None:
        self.checkout, self.defaults, self.extra_vars = checkout, defaults, extra_vars
        self.uses: dict[str, Uses] = {}
        self.failures: list[dict[str, Any]] = []

    def of(self, step: Step) -> Uses:
        return self.uses.setdefault(step.host.name, Uses())

    def visitor(self, task: Any) -> Callable[[Step], None] | None:
        action, arguments = action_of(task), str(task.args)
        if action in ("assert", "fail"):
            return None if task.ignore_errors is True or task.failed_when else self.check
        if action in INCLUDES:
            return self.guarded(self.download) if "download_file.yml" in arguments else None
        note = None
        if action in ("package", "apt", "yum", "dnf"):
            note = self.packages
        elif action in ("apt_repository", "apt_key", "deb822_repository", "yum_repository") or "baseurl" in arguments + str(task.loop):
            note = self.source
        elif action == "rhsm_repository":
            note = self.subscription
        elif action in ("helm", "get_url") or role_of(task) in FOREIGN_MANIFESTS and action == "kube":
            note = self.unlisted
        elif action == "template" and role_of(task).startswith("container-engine/") and re.search(r"\.(toml|json)\b", arguments):
            note = self.runtime_config
        elif action == "template" and task._role and has_addresses(task._role._role_path):
            note = self.template
        elif action == "command" and re.search(r"'ping |/cilium .* --version", arguments):
            note = self.command
        return note and self.guarded(note)

    def alike_visitor(self, task: Any) -> Callable[[Step], None] | None:
        return self.check_alike if differs_by_host(task) else None

    def guarded(self, note: Callable[[Step], None]) -> Callable[[Step], None]:
        def visit(step: Step) -> None:
            try:
                note(step)
            except Exception as error:  # a filter may raise anything
                if not step.doubt or note == self.template:
                    self.unlisted(step, error)

        return visit

    def unlisted(self, step: Step, error: Exception | None = None) -> None:
        users = step.task._role._parents if role_of(step.task) == "helm-apps" else []
        role = os.path.basename(users[-1]._role_path if users else role_of(step.task) or file_of(step.task))
        cause = "" if error is None or is_unknown(error) else str(error)
        self.of(step).unlisted.append({"role": role, "cause": cause})

    def check(self, step: Step) -> None:
        """Evaluates an assert or a fail."""
        if verdict := self.verdict(step):
            hosts = [step.host] if differs_by_host(step.task) else [step.host, *step.host.alike]
            of_node = differs_by_host(step.task) or "nameserver" in str(step.task.args.get("that"))  # the kind shares those
            self.failures.append({**verdict, "hosts": [host.name for host in hosts], "of_node": of_node})

    def check_alike(self, step: Step) -> None:
        """Evaluates an assertion about a node on the other hosts of the kind. The step's conditions are yet to be evaluated."""
        shared = {name: value for name, value in step.scope.variables.items() if not (name in step.host.variables and OWN.fullmatch(name))}
        for host in step.host.alike:
            scope = Scope(step.scope.loader, {**shared, **host.own(), **step.host.results, **self.extra_vars})
            for own in unless_skipped(replace(step, host=host, scope=scope)):
                if verdict := self.verdict(own):
                    self.failures.append({**verdict, "hosts": [host.name], "of_node": True})

    def verdict(self, step: Step) -> dict[str, Any] | None:
        task = step.task
        is_precheck = PRECHECKS.search(file_of(task)) is not None
        scope = step.scope if is_precheck else step.scope.plus({"hostvars": UNKNOWN})
        conditions = task.args.get("that", [False])
        failure = {"task": said(scope, task.name), "file": os.path.relpath(file_of(task), self.checkout)}
        for condition in conditions if isinstance(conditions, list) else [conditions]:
            try:
                if scope.holds(condition):
                    continue
                error = step.doubt
            except Exception as raised:  # a filter may raise anything
                error = step.doubt or raised
            if error is None:
                message = said(scope, task.args.get("fail_msg") or task.args.get("msg") or "")
                return {**failure, "message": message, "condition": str(condition or "")}
            # Later assertions are mostly about what the install has done by then.
            lacks_fact = "ansible_facts" in str([condition, task.when]) and "has no attribute" in str(error)
            return {**failure, "error": str(error), "undecided": is_unknown(error) or lacks_fact} if is_precheck else None
        return None

    def fact_failed(self, step: Step, error: Exception) -> None:
        """Notes a set_fact of the prechecks that fails, as for a text in the place of a list."""
        if PRECHECKS.search(file_of(step.task)) and not is_unknown(error) and "ansible_facts" not in str(step.task.args):
            task, hosts = said(step.scope, step.task.name), [host.name for host in [step.host, *step.host.alike]]
            self.failures.append({"task": task, "file": os.path.relpath(file_of(step.task), self.checkout), "error": str(error), "hosts": hosts})

    def download(self, step: Step) -> None:
        if not step.doubt:
            self.of(step).downloads += re.findall(r"downloads\.(\w+)", str(step.task.vars))

    def packages(self, step: Step) -> None:
        if step.argument("state") in ("absent", "removed") or step.argument("upgrade"):
            return
        names = step.argument("name", "pkg", "package") or []
        names = [name.strip() for name in (names.split(",") if isinstance(names, str) else names) if name]
        uses = self.of(step)
        if role_of(step.task).startswith("container-engine/") and any(source["role"] == role_of(step.task) for source in uses.sources):
            uses.added_packages += names
        elif step.doubt:
            uses.maybe_packages += names
        else:
            uses.packages += names

    def source(self, step: Step) -> None:
        if not step.doubt and step.argument("state") != "absent":
            self.add_sources(step, URL.findall(str(step.argument("repo", "url", "uris", "baseurl", "value"))))

    def add_sources(self, step: Step, addresses: list[str]) -> None:
        switches = re.findall(r"\buse_\w+_repo\b", str(step.task.when))
        for address in addresses:
            self.of(step).sources.append({"role": role_of(step.task), "url": address, "switch": "".join(switches[:1])})

    def subscription(self, step: Step) -> None:
        self.of(step).subscribes |= not step.doubt and step.argument("state") != "disabled"

    def command(self, step: Step) -> None:
        if "/cilium " not in str(step.task.args):
            self.of(step).pings |= not step.doubt
            return
        uses = self.of(step)
        uses.cilium_flags = step.scope.get("cilium_install_extra_flags", "")
        # The chart adds a suffix to the operator's name, and runs Envoy beside the agent.
        if not step.scope.get("cilium_operator_image_repo", "").endswith("-generic"):
            self.add_images(step, "image: {{ cilium_operator_image_repo }}-generic:{{ cilium_operator_image_tag }}\n")
        if "cilium_hubble_envoy_image_repo" in step.scope.variables and (step.scope.get("cilium_extra_values") or {}).get("envoy", {}).get("enabled", True):
            self.add_images(step, "image: {{ cilium_hubble_envoy_image_repo }}:{{ cilium_hubble_envoy_image_tag }}\n")

    def template(self, step: Step) -> None:
        path = find_file(step.task, "templates", step.argument("src"))
        text = addresses_in(path) if path else ""
        if IMAGE_LINE.search(text):
            self.add_images(step, text)
        elif text and not step.doubt:
            self.add_sources(step, BASEURL_LINE.findall(step.scope.render(text)))

    def runtime_config(self, step: Step) -> None:
        """Fills in a config file of the container runtime. Those templates take the user's lists and mappings as they are."""
        path = find_file(step.task, "templates", step.argument("src"))
        if step.doubt or not path:
            return
        config = {"dest": step.argument("dest"), "template": os.path.relpath(path, self.checkout)}
        try:
            text = step.scope.plus({"hostvars": UNKNOWN}).render(read(path))
        except Exception as error:  # a filter may raise anything
            if not is_unknown(error):
                self.of(step).configs.append({**config, "error": str(error)})
            return
        self.of(step).configs.append({**config, "text": text if isinstance(text, str) else json.dumps(text)})  # Ansible turns JSON into a mapping

    def add_images(self, step: Step, text: str) -> None:
        names = IMAGE_LINE.findall(step.scope.render(text))
        sources = IMAGE_LINE.findall(upstream(step.scope, step.task._role.get_default_vars(), self.defaults).render(text)) if names else []
        variables = {said(step.scope, trusted(line)): origin(step.scope, line) for line in IMAGE_LINE.findall(text)}
        for name, source in zip(names, sources):
            self.of(step).images.append({"image": name, "source": source, "variable": variables.get(name, "")})


def differs_by_host(task: Any) -> bool:
    if action_of(task) not in ("assert", "fail") or task.run_once is True or task.ignore_errors is True or task.loop:
        return False
    return bool(PRECHECKS.search(file_of(task)) and USES_OWN.search(str([task.args.get("that"), task.when]))) and "ansible_version" not in file_of(task)


def said(scope: Scope, text: Any) -> str:
    try:
        return str(scope.value(text))
    except Exception:  # a message is worth showing even with its template
        return str(text)


@functools.lru_cache(maxsize=None)
def has_addresses(role: str) -> bool:
    return any(addresses_in(path) for path in glob.glob(glob.escape(role) + "/templates/**", recursive=True) if os.path.isfile(path))


@functools.lru_cache(maxsize=None)
def addresses_in(path: str) -> str:
    """Returns a template with no expressions but those in its image and baseurl lines, or "" if it has no such line."""
    with open(path, encoding="utf-8", errors="replace") as file:
        text = file.read()
    parts = re.split(r"(^(?:[ \t-]*image:[ \t]*\S|baseurl[ \t]*=).*$)", text, flags=re.M)
    if len(parts) == 1:
        return ""
    return "#\n" + "".join(part if index % 2 else EXPRESSION.sub("", part) for index, part in enumerate(parts)) + "\n"
