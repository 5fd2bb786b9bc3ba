"""How the generator fails."""

import io
import sys
from collections.abc import Callable


class StubError(Exception):
    """A failure that the user can mend. Each line of the message is one problem."""


def exit_status(program: str, run: Callable[[], int]) -> int:
    """Run a command; a failure prints its cause and gives status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return run()
    except (StubError, OSError) as error:
        print(f"{program}: error: {error}", file=sys.stderr)
    except Exception:
        # Python would exit with 1, which a script takes for drift.
        sys.excepthook(*sys.exc_info())
    return 2
