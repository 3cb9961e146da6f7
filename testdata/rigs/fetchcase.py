#!/usr/bin/python3
"""Add the distribution's whole metadata, as a source to fetch from, to a case of realcase.py, and ask the real
package manager about what was chosen from it.

    fetchcase.py source DIR   -> DIR/source
    fetchcase.py judge DIR    -> "true" or "false" for each line of JSON on standard input: {"wanted", "added"}

The answer is whether the wanted packages install, with their weak dependencies and with nothing downgraded or
removed, from the case's ISO and the added paths of the source. With "added": null it is from the whole source.
"""

import json
import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

sys.dont_write_bytecode = True
import realcase  # noqa: E402

Judge = Callable[[list[str], list[str] | None], bool]


def is_debian(case: Path) -> bool:
    return (case / "repo/Packages.gz").exists()


def write_source(case: Path) -> None:
    if is_debian(case):
        stanzas = realcase.read_apt_list("bookworm") + realcase.read_apt_list("bookworm-security")
        realcase.write(case / "source/Packages", "\n\n".join(stanzas) + "\n")
    else:
        realcase.write_yum_repo(case / "source", realcase.read_primary("baseos") + realcase.read_primary("appstream"))


def dnf_judge(case: Path) -> Judge:
    """The source has every build of the ISO too, so the new ISO is the source less what was not taken."""
    in_iso = {str(p) for p in realcase.open_dnf(case / "root", case / "repo").sack.query().available()}
    base = realcase.open_dnf(case / "root", case / "source")
    base.conf.install_weak_deps = True
    others = [p for p in base.sack.query().available() if str(p) not in in_iso]

    def judge(wanted: list[str], added: list[str] | None) -> bool:
        base.sack.reset_excludes()
        if added is not None:
            base.sack.add_excludes(base.sack.query().filter(pkg=[p for p in others if p.location not in added]))
        return realcase.dnf_verdict(base, wanted) == "installable"

    return judge


def apt_judge(case: Path) -> Judge:
    status = case / "root/var/lib/dpkg/status"
    apt = realcase.open_apt(case / "apt", status, case / "repo")
    source = (case / "source/Packages").read_text().strip().split("\n\n")
    by_path = {realcase.field(stanza, "Filename"): stanza for stanza in source}
    offered = {(realcase.field(stanza, "Package"), realcase.field(stanza, "Version")): stanza for stanza in source}
    installed = {realcase.field(stanza, "Package"): stanza for stanza in status.read_text().strip().split("\n\n")}

    def judge(wanted: list[str], added: list[str] | None) -> bool:
        index = case / "source/Packages"
        if added is not None:
            index = case / "added/Packages"
            realcase.write(index, "".join(by_path[path] + "\n\n" for path in added))
        answer = apt("--with-source", str(index), "--install-recommends", "install", *wanted)
        if answer.returncode:
            assert "unmet dependencies" in answer.stdout, answer.stderr
            return False
        new = [offered[build] for build in re.findall(r"^Inst (\S+) (?:\[\S+\] )?\((\S+)", answer.stdout, re.M)]
        replaced = set().union(*(realcase.names_in(s, "Conflicts") & realcase.names_in(s, "Replaces") for s in new))
        removed = re.findall(r"^Remv (\S+)", answer.stdout, re.M)
        harmless = all(replaced & ({name} | realcase.names_in(installed[name], "Provides")) for name in removed)
        return harmless and "DOWNGRADED" not in answer.stdout

    return judge


def main() -> None:
    match sys.argv[1:]:
        case ["source", folder]:
            write_source(Path(folder).resolve())
        case ["judge", folder]:
            case = Path(folder).resolve()
            judge = apt_judge(case) if is_debian(case) else dnf_judge(case)
            for line in sys.stdin:
                print(json.dumps(judge(**json.loads(line))), flush=True)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["HOME"] = home  # as in realcase.py
        realcase.write(Path(home, ".rpmmacros"), "%_dbpath /var/lib/rpm\n")
        main()
