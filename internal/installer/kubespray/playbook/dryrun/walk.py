"""Goes through a playbook in the order in which Ansible would, and runs no task.

It follows includes, set_fact, include_vars and group_by, and hands the collector the tasks that it wants.
No module is ever called, so nothing here can reach a node or write a file.
"""
from __future__ import annotations

import base64
import os
from dataclasses import dataclass, replace
from typing import Any, Callable, Iterator

from ansible.errors import AnsibleError
from ansible.playbook import Playbook
from ansible.playbook.block import Block
from ansible.playbook.helpers import load_list_of_blocks

from .hosts import Host
from .scope import UNKNOWN, Scope

# Kubespray makes up passwords with a lookup that stores them below credentials_dir.
# gapready does not support Fedora CoreOS, and the oldest releases find it out with a command.
FIXED = {"credentials_dir": UNKNOWN, "is_fedora_coreos": False}
INCLUDES = ("include", "include_tasks", "include_role")


@dataclass
class Step:
    """One task on one host, for one item of the task's loop."""

    task: Any
    host: Host
    scope: Scope
    # items are the loop variables of this task and of the includes above it.
    items: dict[str, Any]
    # doubt is why it is not known whether the task runs, or None.
    doubt: Exception | None

    def argument(self, *names: str) -> Any:
        return next((self.scope.value(self.task.args[name]) for name in names if name in self.task.args), None)


def action_of(task: Any) -> str:
    return task.action.rsplit(".", 1)[-1]


def role_of(task: Any) -> str:
    """Returns the role's path below the folder roles."""
    return task._role._role_path.rsplit("/roles/", 1)[-1] if task._role else ""


def file_of(task: Any) -> str:
    return task.get_path().rsplit(":", 1)[0]


def find_file(task: Any, folder: str, name: str) -> str | None:
    role = task._role._role_path if task._role else ""
    paths = (os.path.join(base, name) for base in (os.path.join(role, folder), os.path.dirname(file_of(task)), role))
    return next((os.path.normpath(path) for path in paths if os.path.isfile(path)), None)


class Walk:
    def __init__(self, manager: Any, loader: Any, hosts: list[Host], collector: Any) -> None:
        self.manager, self.loader, self.collector = manager, loader, collector
        self.hosts = {host.name: host for host in hosts}
        self.play: Any = None
        self.role_variables: dict[Any, dict[str, Any]] = {}
        self.included: dict[Any, list[Any]] = {}

    def load(self, path: str) -> list[Any]:
        return Playbook.load(path, variable_manager=self.manager, loader=self.loader).get_plays()

    def plays(self, plays: list[Any], folder: str) -> None:
        for play in plays:
            self.play = play
            self.role_variables.clear()
            self.loader.set_basedir(play._included_path or folder)
            entries = self.manager._inventory.get_hosts(play.hosts)
            if hosts := [self.hosts[entry.name] for entry in entries if entry.name in self.hosts]:
                self.tasks(play.compile(), hosts, {}, None)

    def tasks(self, tasks: list[Any], hosts: list[Host], items: dict[str, Any], doubt: Exception | None) -> None:
        for task in tasks:
            if isinstance(task, Block):
                self.tasks(task.block + task.always, hosts, items, doubt)
            elif role_of(task) != "download" and "never" not in task.tags:  # the table of downloads says what that role does
                self.task(task, hosts, items, doubt)

    def task(self, task: Any, hosts: list[Host], items: dict[str, Any], doubt: Exception | None) -> None:
        visit = self.collector.visitor(task) or self.follower(task)
        visit_alike = self.collector.alike_visitor(task)
        once = task.run_once is True
        for host in hosts[:1] if once else hosts:
            before = dict(host.results) if once else {}
            if task.register:
                host.results[task.register] = UNKNOWN
            for step in self.steps(task, host, items, doubt) if visit else ():
                visit(step)
            if visit_alike:
                visit_alike(Step(task, host, self.scope(task, host, items), items, doubt))
            for other in hosts[1:] if once else ():
                other.results.update({name: value for name, value in host.results.items() if before.get(name) is not value})

    def follower(self, task: Any) -> Callable[[Step], None] | None:
        action = action_of(task)
        if action in INCLUDES:
            return self.include
        if action in ("stat", "slurp", "raw") and task.register:
            return self.read_file if any(path in str(task.args) for host in self.hosts.values() for path in host.files) else None
        return {"set_fact": self.set_fact, "include_vars": self.include_vars, "group_by": self.group_by}.get(action)

    def scope(self, task: Any, host: Host, items: dict[str, Any]) -> Scope:
        # Ansible takes long to collect the variables, so it does that once for all the tasks of a role.
        key = (host.name, id(task._role))
        if key not in self.role_variables:
            bare = task.copy(exclude_tasks=True)
            bare.vars = {}
            self.role_variables[key] = self.manager.get_vars(play=self.play, host=host.entry, task=bare)
        variables = {**self.role_variables[key], **task.get_vars(), **host.results, **task.get_include_params()}
        return Scope(self.loader, {**variables, **self.manager.extra_vars, **items, **FIXED})

    def scope_in(self, play: Any, host: Host) -> Scope:
        """Returns what a play sees after the walk."""
        variables = self.manager.get_vars(play=play, host=host.entry)
        known = {name: value for name, value in host.results.items() if value is not UNKNOWN or name not in variables}
        return Scope(self.loader, {**variables, **known, **self.manager.extra_vars, **FIXED})

    def steps(self, task: Any, host: Host, items: dict[str, Any], doubt: Exception | None) -> Iterator[Step]:
        step = Step(task, host, self.scope(task, host, items), items, doubt)
        if task.loop is None:
            yield from unless_skipped(step)
            return
        name = task.loop_control.loop_var if task.loop_control else "item"
        if not any(unless_skipped(replace(step, scope=step.scope.plus({name: UNKNOWN})))):
            return
        try:
            values = loop_of(step)
        except AnsibleError as error:
            values, step = [UNKNOWN], replace(step, doubt=doubt or error)
        for value in values:
            yield from unless_skipped(replace(step, scope=step.scope.plus({name: value}), items={**items, name: value}))

    def include(self, step: Step) -> None:
        task = step.task
        try:
            name = step.argument("_raw_params", "file", "name", "role")
        except AnsibleError:
            return
        key = (task._uuid, name)
        if key not in self.included:
            self.included[key] = self.load_included(task, name)
        self.tasks(self.included[key], [step.host], step.items, step.doubt)

    def load_included(self, task: Any, name: str) -> list[Any]:
        parent = task.copy(exclude_parent=True)
        parent._parent = task._parent
        if action_of(task) == "include_role":
            parent._role_name = name
            return parent.get_block_list(play=self.play, variable_manager=self.manager, loader=self.loader)[0]
        path = find_file(task, "tasks", name) or name
        parent.args = {"_raw_params": path}  # Ansible looks there for the files that this one imports
        data = load_file(self.loader, path) or []
        return load_list_of_blocks(
            data, play=self.play, parent_block=parent.build_parent_block(), role=task._role, loader=self.loader, variable_manager=self.manager
        )

    def set_fact(self, step: Step) -> None:
        # Facts about all the other hosts would take long, and decide no download.
        scope = step.scope.plus({"hostvars": UNKNOWN})
        for name, value in step.task.args.items():
            if step.doubt and name in scope.variables:
                continue  # such a task takes a setting over from an earlier install, which a new node does not have
            try:
                step.host.results[name] = UNKNOWN if step.doubt else as_fact(scope.value(value))
            except Exception as error:  # a filter may raise anything
                step.host.results[name] = UNKNOWN
                self.collector.fact_failed(step, error)

    def include_vars(self, step: Step) -> None:
        try:
            path = find_file(step.task, "vars", step.argument("_raw_params", "file") or "")
        except AnsibleError:
            return
        if path and not step.doubt:
            step.host.results.update(load_file(self.loader, path) or {})

    def group_by(self, step: Step) -> None:
        if step.doubt:
            return
        inventory = self.manager._inventory
        group = step.argument("key")
        inventory.add_group(group)
        for host in [step.host, *step.host.alike]:
            inventory.add_host(host.name, group)
        inventory.reconcile_inventory()
        self.role_variables.clear()

    def read_file(self, step: Step) -> None:
        """Answers a task that looks at one of the few files whose text gapready has from the node."""
        named = str(step.task.args.get("path") or step.task.args.get("src") or step.task.args.get("_raw_params"))
        path = named[len("cat ") :] if named.startswith("cat ") else named
        if step.doubt or path not in step.host.files:
            return
        text = step.host.files[path]
        content = base64.b64encode(text.encode()).decode()
        step.host.results[step.task.register] = {"stat": {"exists": True}, "content": content, "stdout": text, "stdout_lines": text.splitlines()}


def load_file(loader: Any, path: str) -> Any:
    if "trusted_as_template" in loader.load_from_file.__code__.co_varnames:  # from Ansible 2.19
        return loader.load_from_file(path, trusted_as_template=True)
    return loader.load_from_file(path)


def as_fact(value: Any) -> Any:
    """Converts a value as set_fact does."""
    return {"true": True, "yes": True, "false": False, "no": False}.get(value.lower(), value) if isinstance(value, str) else value


def unless_skipped(step: Step) -> Iterator[Step]:
    """Gives the step unless one of its conditions is known to be false."""
    for condition in step.task.when:
        try:
            if not step.scope.holds(condition):
                return
        except Exception as error:  # a filter may raise anything
            step = replace(step, doubt=step.doubt or error)
    yield step


def loop_of(step: Step) -> list[Any]:
    task = step.task
    if task.loop_with == "first_found":
        return first_found(step)
    values = step.scope.value(task.loop)
    if task.loop_with == "dict" and isinstance(values, dict):
        return [{"key": key, "value": value} for key, value in values.items()]
    if task.loop_with not in (None, "items", "list") or not isinstance(values, list):
        raise AnsibleError("gapready_unknown loop")
    if task.loop_with == "items":
        return [item for value in values for item in (value if isinstance(value, list) else [value])]
    return values


def first_found(step: Step) -> list[str]:
    folder = "vars" if action_of(step.task) == "include_vars" else "tasks"
    for term in step.task.loop:
        search = term if isinstance(term, dict) else {"files": [term]}
        for name in search["files"]:
            for path in search.get("paths", [""]):
                try:
                    found = find_file(step.task, folder, os.path.join(step.scope.value(path), step.scope.value(name)))
                except AnsibleError:  # as in Ansible, a name with an undefined variable is passed over
                    continue
                if found:
                    return [found]
    return []
