"""mypy and pyright read the fields of a dataclass as the runtime does."""

import re
import sys
from pathlib import Path

import pytest
from support import process
from support.external import ROOT

USAGE = Path(__file__).with_name("checked_usage.py")
CHECKERS = {
    "mypy": ["--strict", "--follow-imports=silent", f"--cache-dir={ROOT / 'build' / 'mypy'}"],
    "pyright": ["--pythonpath", sys.executable],
}


@pytest.mark.tooling
@pytest.mark.parametrize("checker", CHECKERS)
def test_only_the_wrong_lines_are_flagged(checker):
    report = process.python("-m", checker, *CHECKERS[checker], USAGE, cwd=ROOT, check=False).stdout
    flagged = {int(line) for line in re.findall(r"checked_usage\.py:(\d+):.* error:", report)}
    lines = enumerate(USAGE.read_text().splitlines(), 1)
    assert flagged == {number for number, line in lines if line.endswith("# wrong")}, report
