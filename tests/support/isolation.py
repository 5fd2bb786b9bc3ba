"""Runs tests whose failure would kill the process in a process of their own."""

import functools
import os
import signal
from multiprocessing import RawValue

from support import process
from support.external import ROOT

RUNNER = """
    import ast, faulthandler, runpy, sys
    faulthandler.enable()
    runpy.run_path(sys.argv[1])[sys.argv[2]].__wrapped__(**ast.literal_eval(sys.argv[3]))
"""


def isolated(test):
    """Run the test in a new interpreter, in an empty folder. Its parameters must be literals."""

    @functools.wraps(test)
    def run(**parameters):
        file = test.__code__.co_filename
        process.script(RUNNER, file, test.__name__, repr(parameters), path=[ROOT / "tests"])

    return run


def assert_survives(cases, succeeding):
    """Call each `(label, function)` and fail with the labels of those that ended badly.

    Any exception but `SystemError`, CPython's report of a faulty extension, is a good ending. But
    `succeeding` cases must return, or a broken fixture that makes every case raise would pass.
    """
    cases, position, fatal = list(cases), RawValue("q", 0), []
    returned = RawValue("q", 0)
    while position.value < len(cases) and len(fatal) < 50:
        if (child := os.fork()) == 0:
            for position.value in range(position.value, len(cases)):  # noqa: B020
                signal.setitimer(signal.ITIMER_PROF, 20)
                try:
                    cases[position.value][1]()
                    returned.value += 1
                except SystemError:
                    os._exit(1)
                except Exception:
                    pass
            position.value = len(cases)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if position.value < len(cases):
            fatal.append(f"status {status}: {cases[position.value][0]}")
            position.value += 1
    assert not fatal, "\n".join(fatal)
    assert returned.value >= succeeding, f"{returned.value} of {len(cases)} returned"
