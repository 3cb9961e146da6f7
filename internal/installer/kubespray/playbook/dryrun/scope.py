"""The variables that a task sees on a host, and Ansible's own templating of them."""
from __future__ import annotations

import re
from typing import Any

from ansible import template
from ansible.playbook.conditional import Conditional

# From 2.19, Ansible templates only text that is marked as trusted.
trusted = getattr(template, "trust_as_template", lambda text: text)

# UNKNOWN is the value of what only the real install can know, such as the result of a command.
# No such filter exists, so every use of it is an error, even "is defined" and "default".
UNKNOWN_MARK = "gapready_unknown"
UNKNOWN = trusted("{{ 0 | %s }}" % UNKNOWN_MARK)


def is_unknown(error: Exception) -> bool:
    """Tells an error that comes from the dry run, for want of a result or a fact, from one that the install has too."""
    return UNKNOWN_MARK in str(error) or re.search(r"'ansible_\w+'( is undefined|$|\.)", str(error)) is not None


class Scope:
    def __init__(self, loader: Any, variables: dict[str, Any]) -> None:
        self.loader = loader
        self.variables = variables
        self.templar = template.Templar(loader=loader, variables=variables)

    def plus(self, more: dict[str, Any]) -> Scope:
        return Scope(self.loader, {**self.variables, **more})

    def value(self, data: Any) -> Any:
        """Templates data that Ansible has loaded."""
        return self.templar.template(data)

    def render(self, text: str) -> Any:
        """Templates text of our own."""
        return self.templar.template(trusted(text))

    def get(self, name: str, default: Any = None) -> Any:
        return self.value(self.variables[name]) if name in self.variables else default

    def holds(self, condition: Any) -> bool:
        if hasattr(self.templar, "evaluate_conditional"):
            return self.templar.evaluate_conditional(condition)
        conditional = Conditional(loader=self.loader)
        conditional.when = [condition]
        return conditional.evaluate_conditional(self.templar, self.variables)
