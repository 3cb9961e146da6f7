"""Describes the Python that runs it, as a script or as an Ansible action. It also runs on Python 2.7, hence the type comments.

Inside Ansible it sees what Ansible sees, whatever wrapper, shim or interpreter flag lies between.
"""
from __future__ import absolute_import

import json
import os
import site
import sys
import sysconfig

MYPY = False
if MYPY:
    from typing import Any, Dict


def import_error(name):
    # type: (str) -> str
    try:
        __import__(name)
    except Exception as error:
        return "%s: %s" % (type(error).__name__, error)
    return ""


def netaddr():
    # type: () -> Dict[str, Any]
    folders = [os.path.join(entry, "netaddr") for entry in sys.path]
    modules = [folder for folder in folders if os.path.isfile(os.path.join(folder, "__init__.py"))]
    modules += [folder + ".py" for folder in folders if os.path.isfile(folder + ".py")]
    error = import_error("netaddr")
    module = sys.modules.get("netaddr")
    if not error and hasattr(module, "IPNetwork"):
        return {"works": True, "version": getattr(module, "__version__", ""), "path": os.path.dirname(module.__file__)}
    if modules:
        return {"path": modules[0], "error": error or "it imports, but has no IPNetwork"}
    # Python 3 imports any folder of that name, as a module with nothing in it.
    hollow = [folder for folder in folders if os.path.isdir(folder)]
    return {"path": hollow[0], "hollow": True} if hollow else {}


def site_folder(beside):
    # type: (str) -> str
    """Where pip would put a module, provided that this Python looks there. A folder is left off sys.path until it exists."""
    if site.ENABLE_USER_SITE and beside == site.USER_SITE:
        return beside
    standard = getattr(site, "getsitepackages", list)()
    for folder in [sysconfig.get_path("purelib")] + standard:
        if folder in sys.path or folder in standard and not os.path.exists(folder):
            return folder
    return ""


def shadows(path, folder):
    # type: (str, str) -> bool
    """Whether the module at path would be found before one in the site folder."""
    standard = getattr(site, "getsitepackages", list)()
    order = [entry for entry in sys.path if entry not in standard] + standard if folder not in sys.path else sys.path
    parent = os.path.dirname(path)
    return parent in order and folder in order and order.index(parent) < order.index(folder)


def describe(beside="", modules=()):
    # type: (str, Any) -> Dict[str, Any]
    folder, found = site_folder(beside), netaddr()
    found["shadows"] = "error" in found and shadows(found["path"], folder)
    return {
        "path": sys.executable,
        "version": list(sys.version_info[:3]),
        "prefix": os.path.realpath(sys.prefix),
        "site": folder,
        "netaddr": found,
        "resources": not import_error("importlib.resources") or not import_error("importlib_resources"),
        "lacks": [name for name in modules if import_error(name)],
    }


if __name__ == "__main__":
    print("\n" + json.dumps(describe()))
else:
    import ansible.release
    from ansible.plugins.action import ActionBase

    class ActionModule(ActionBase):
        def run(self, tmp=None, task_vars=None):
            # type: (Any, Any) -> Dict[str, Any]
            beside = os.path.dirname(os.path.dirname(ansible.release.__file__))
            python = describe(beside, os.environ["GAPREADY_MODULES"].split())
            return {"changed": False, "gapready": {"version": ansible.release.__version__, "python": python}}
