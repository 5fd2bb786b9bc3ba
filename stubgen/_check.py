"""The `--check` mode, which both command lines share."""

import argparse
import shlex
from collections.abc import Sequence

from ._files import Difference, Extent
from ._summary import Summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("drift checks")
    group.add_argument(
        "--check", action="store_true", help="write nothing; exit 1 if a file is out of date"
    )
    group.add_argument(
        "--against",
        metavar="BASE",
        help="compare with the stubs in this git revision, folder or wheel, not the stored ones",
    )
    group.add_argument(
        "--fail-on",
        choices=["any", "breaking"],
        help="which changes fail the check (default: any, but breaking with --against)",
    )
    group.add_argument(
        "--accept", action="append", metavar="NAME", help="let this name break; may be repeated"
    )
    group.add_argument(
        "--format",
        choices=["text", "markdown", "json", "github"],
        help="how to report (default: text)",
    )
    group.add_argument("--diff", action="store_true", help="add the diff of each stored file")


def parse(parser: argparse.ArgumentParser, argv: Sequence[str]) -> argparse.Namespace:
    """Parse the arguments, and add `command`: what to run to mend a failed check."""
    arguments = parser.parse_args(argv)
    only_checks = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    add_arguments(only_checks)
    given, others = only_checks.parse_known_args(argv)
    if not arguments.check and given != only_checks.parse_args([]):
        parser.error("--against, --fail-on, --accept, --format and --diff go with --check")
    if arguments.diff and (arguments.against is not None or arguments.format not in (None, "text")):
        parser.error("--diff goes with the text format, and not with --against")
    arguments.command = f"{parser.prog} {shlex.join(others)}".rstrip()
    return arguments


def check(
    found: Sequence[Difference],
    extent: Extent,
    accepted: Sequence[str],
    arguments: argparse.Namespace,
    summary: Summary,
) -> int:
    """Report the differences and return the exit status. The settings have `accepted` breaks."""
    base, verbose = arguments.against, arguments.verbose
    found = [difference for difference in found if difference.is_drift]
    if not found and base is None and arguments.format != "json":
        print(f"The stubs are up to date: {summary.totals()}.")
        return 0
    from ._drift.analysis import Analysis
    from ._drift.report import Report, diff

    analysis = Analysis(found, extent)
    drifts = analysis.against_stored() if base is None else analysis.against(base)
    accepted = [*accepted, *(arguments.accept or [])]
    report = Report(drifts, [] if base else found, accepted, base, arguments.command)
    fail_on = arguments.fail_on or ("breaking" if base else "any")
    # With no stored API nothing could break, and a misspelt --out would pass for ever.
    if not (base or any(path.exists() for path in extent.files)):
        fail_on = "any"
    if arguments.format == "json":
        print(report.json(verbose))
    elif arguments.format == "github":
        print(*report.github(fail_on, verbose), sep="\n")
    else:
        print(
            *(report.markdown if arguments.format == "markdown" else report.text)(verbose), sep="\n"
        )
    for difference in found if arguments.diff else ():
        print(*diff(difference), sep="\n")
    return int(report.fails(fail_on))
