"""Counts the errors that the stub packages of real clients add to code that uses them."""

import argparse
import runpy
import tempfile
from pathlib import Path

from harness.report import add_publish_option, publish
from harness.runtimes import ROOT, external

HARM = runpy.run_path(str(ROOT / "tests" / "support" / "stub_harm.py"))
NAMES = {"tvm": "Apache TVM 0.27", "tilelang": "TileLang 0.1.12", "xgrammar": "XGrammar 0.2.9"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_publish_option(parser)
    options = parser.parse_args()
    rows = [
        "| Package | Checker | Errors without | Errors with | Added | Added and false |",
        "|---|---|--:|--:|--:|--:|",
    ]
    for client, name in NAMES.items():
        with tempfile.TemporaryDirectory() as work:
            trial = HARM["Trial"](client, external("sources").parent, Path(work), quick=False)
            for checker in HARM["CHECKERS"]:
                before, after, added = trial.compare(checker)
                false = [error for error in added if not HARM["is_true"](error)]
                for error in added:
                    print(checker, "false:" if error in false else "true:", *error)
                counts = " | ".join(f"{len(each):,}" for each in (before, after, added, false))
                rows.append(f"| {name} | {checker} | {counts} |")
    print(*rows, sep="\n")
    if options.publish:
        publish("stub-packages.md", {"harm": "\n".join(rows)})


if __name__ == "__main__":
    main()
