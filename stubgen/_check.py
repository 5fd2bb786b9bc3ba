"""The `--check` mode, which both command lines share."""

import argparse
import shlex
from collections.abc import Mapping, Sequence

from ._files import Difference
from ._model import Hint
from ._summary import Summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("drift checks")
    group.add_argument(
        "--check", action="store_true", help="write nothing; exit 1 if a file is out of date"
    )
    group.add_argument(
        "--fail-on", choices=["any", "breaking"], help="which changes fail the check (default: any)"
    )
    group.add_argument(
        "--format", choices=["text", "json", "github"], help="how to report (default: text)"
    )


def parse(parser: argparse.ArgumentParser, argv: Sequence[str]) -> argparse.Namespace:
    """Parse the arguments, and add `command`: what to run to mend a failed check."""
    arguments = parser.parse_args(argv)
    if (arguments.fail_on or arguments.format) and not arguments.check:
        parser.error("--fail-on and --format go with --check")
    only_checks = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    add_arguments(only_checks)
    others = only_checks.parse_known_args(argv)[1]
    arguments.command = f"{parser.prog} {shlex.join(others)}".rstrip()
    return arguments


def check(
    found: Sequence[Difference],
    bases: Mapping[Hint, Hint],
    arguments: argparse.Namespace,
    summary: Summary,
) -> int:
    """Report the differences and return the exit status."""
    found = [difference for difference in found if difference.is_drift]
    if not found and arguments.format != "json":
        print(f"The stubs are up to date: {summary.totals()}.")
        return 0
    from ._drift import report

    drifts, fail_on = report.analyse(found, bases), arguments.fail_on or "any"
    if arguments.format == "json":
        print(report.as_json(drifts, arguments.command))
    elif arguments.format == "github":
        print(*report.github(drifts, arguments.command, fail_on), sep="\n")
    else:
        print(*report.text(drifts, arguments.command), sep="\n")
    return int(report.is_failure(drifts, fail_on))
