"""The benchmark runs, and refuses to time wrong work. No time is asserted here."""

import pytest
from support import process
from support.external import ROOT, external

pytestmark = pytest.mark.tooling

BENCHMARKS = ROOT / "benchmarks"


def test_a_filtered_run_prints_its_rows():
    external("peer")
    cases = "crossings: two ints", "wrapper size: object"
    done = process.python(BENCHMARKS / "run.py", "--rounds", 2, "--no-references", *cases)
    rows = [line.split("|") for line in done.stdout.splitlines() if "≥" in line or "≤" in line]
    assert [(row[1].strip(), row[-3].strip()) for row in rows] == [
        ("two ints", "≥ 2.2"),
        ("object", "≤ 1"),
    ]


def test_an_unknown_case_is_an_error():
    done = process.python(BENCHMARKS / "run.py", "three ints", check=False)
    assert (done.returncode, done.stderr) == (1, "no case matches 'three ints'\n")


def test_a_wrong_result_or_a_crash_fails_its_row_only():
    source = """
        from harness import runtimes
        from harness.report import Result, Table, Target
        from harness.turns import Job, Worker

        table = Table("Sums", [], "Value")
        with Worker(runtimes.ours()) as worker:
            for expression in ("1 + 2", "os._exit(9)", "1 + 1"):
                job = Job("import os", expression, "result == 2")
                table.measure("sum", Target(2), lambda: Result([], worker.evaluate(job, "2")))
        table.measure("nearly", Target(2), lambda: Result([], 1.999))
        print(table.markdown())
    """
    done = process.script(source, path=[BENCHMARKS])
    assert done.stdout.splitlines()[-4:] == [
        "| sum | | | ≥ 2 | FAILED |",
        "| sum | | | ≥ 2 | FAILED |",
        "| sum | 2.00 | | ≥ 2 | yes |",
        "| nearly | 1.99 | | ≥ 2 | **no** |",
    ]
    assert "1 + 2 gave 3" in done.stderr and "status 9" in done.stderr
