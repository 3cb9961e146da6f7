"""Reads gapready's JSON report for the lab.

report.py install FILE   the install command, if the report has one
report.py open FILE      ID:SUBJECT of each finding that fails or is unknown, and ?ID of what is unchecked
"""

import json
import sys
from pathlib import Path
from typing import Any


def open_findings(report: dict[str, Any]) -> list[str]:
    names = [
        ":".join(filter(None, (finding["id"], finding.get("subject"))))
        for finding in report.get("findings", [])
        if finding["status"] in ("fail", "unknown") and not finding.get("ignored")
    ]
    names += ["?" + gap["id"] for gap in report.get("unchecked", []) if not gap.get("ignored")]
    return list(dict.fromkeys(names))


def main(question: str, path: str) -> None:
    report = json.loads(Path(path).read_text())
    print(report.get("install", "") if question == "install" else " ".join(open_findings(report)))


if __name__ == "__main__":
    main(*sys.argv[1:])
