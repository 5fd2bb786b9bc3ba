"""The child's side of `turns.Worker`: answers one JSON request a line until its input ends."""

import gc
import json
import os
import sys
import time
import timeit
import traceback
from typing import Any


class Jobs:
    def __init__(self) -> None:
        self._timers: list[timeit.Timer] = []
        self._namespaces: list[dict[str, Any]] = []

    def prepare(self, setup: str, expression: str, check: str, clock: str) -> int:
        namespace: dict[str, Any] = {}
        exec(setup, namespace)
        namespace["result"] = eval(expression, namespace)
        if not eval(check, namespace):
            raise AssertionError(f"{expression} gave {namespace['result']!r:.200}; wanted {check}")
        del namespace["result"]
        # timeit turns the collector off, but programs pay for it.
        self._timers.append(timeit.Timer(expression, gc.enable, getattr(time, clock), namespace))
        self._namespaces.append(namespace)
        return len(self._timers) - 1

    def time(self, job: int, count: int) -> float:
        return self._timers[job].timeit(count)

    def evaluate(self, job: int, expression: str) -> object:
        return eval(expression, self._namespaces[job])


def main() -> None:
    # What the measured code prints must not mix with the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    del sys.path[0]
    for module in sys.argv[1:]:
        sys.modules[module] = None  # type: ignore[assignment]
    jobs = Jobs()
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        try:
            answer = {"value": getattr(jobs, method)(*arguments)}
        except Exception:
            answer = {"error": traceback.format_exc()}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
