"""Times competitors turn by turn, so that drift in the machine's speed cancels in their ratio.

with Worker(ours()) as mine, Worker(peer()) as theirs:
    job = Job("import tvm_ffi", "tvm_ffi.convert([1])", "len(result) == 1")
    samples = take_turns({"ours": mine.sampler(job), "peer": theirs.sampler(job)})
print(ratio(samples["peer"], samples["ours"]).median)
"""

import json
import math
import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.runtimes import BENCHMARKS, BenchmarkError, Runtime

Sampler = Callable[[], float]
"""Takes one turn, and returns the seconds that one operation took."""

WALL_CLOCK = "perf_counter"
CPU_CLOCK = "thread_time"
TURN_SECONDS = 0.01


@dataclass(frozen=True)
class Job:
    """Python source: statements that prepare, an expression to time, and a test of its `result`."""

    setup: str
    expression: str
    check: str


class Worker:
    """A live Python process. It starts on first use, and again after a crash."""

    def __init__(
        self,
        runtime: Runtime,
        *,
        clock: str = WALL_CLOCK,
        without: Sequence[str] = (),
        variables: Mapping[str, str] | None = None,
    ) -> None:
        """`without` names modules that the process cannot import."""
        self._command = [sys.executable, str(Path(__file__).with_name("worker.py")), *without]
        self._environment = runtime.environment(**(variables or {}))
        self._clock = clock
        self._process: subprocess.Popen[str] | None = None

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()

    def sampler(self, job: Job) -> Sampler:
        """Check the job's result, and find how many repeats fill a turn."""
        index = self._prepare(job)
        count = 1
        while (seconds := self._ask("time", index, count)) < TURN_SECONDS / 4:
            count *= 4
        count = math.ceil(count * TURN_SECONDS / seconds)
        return lambda: float(self._ask("time", index, count)) / count

    def evaluate(self, job: Job, expression: str) -> Any:
        """Check the job's result, and return the value of another expression, as JSON data."""
        return self._ask("evaluate", self._prepare(job), expression)

    def _prepare(self, job: Job) -> int:
        return int(self._ask("prepare", job.setup, job.expression, job.check, self._clock))

    def _ask(self, *request: object) -> Any:
        if self._process is None:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(
                self._command, stdin=pipe, stdout=pipe, env=self._environment, text=True
            )
        assert self._process.stdin and self._process.stdout
        print(json.dumps(request), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        if not line:
            raise BenchmarkError(f"the process ended with status {self._stop()}")
        answer = json.loads(line)
        if "error" in answer:
            raise BenchmarkError(answer["error"])
        return answer["value"]

    def _stop(self) -> int:
        process, self._process = self._process, None
        if process is None:
            return 0
        process.communicate()
        return process.returncode


def import_sampler(
    runtime: Runtime, module: str, check: str, clock: str, without: Sequence[str] = ("torch",)
) -> Sampler:
    """Time an import in a new process for each turn, which cannot import the modules `without`."""
    source = (
        "import sys, time\n"
        "del sys.path[0]\n"
        f"sys.modules.update(dict.fromkeys({without!r}))\n"
        f"start = time.{clock}()\n"
        f"import {module}\n"
        f"print(time.{clock}() - start)\n"
        f"assert {runtime.is_loaded}, 'another runtime was imported'\n"
        f"assert {check}\n"
    )

    def sample() -> float:
        done = subprocess.run(
            [sys.executable, "-c", source],
            env=runtime.environment(PYTHONDONTWRITEBYTECODE=""),
            cwd=BENCHMARKS,
            capture_output=True,
            text=True,
        )
        if done.returncode != 0:
            raise BenchmarkError(f"import {module}: status {done.returncode}\n{done.stderr}")
        return float(done.stdout)

    sample()  # Writes bytecode and fills the page cache.
    return sample


def take_turns(samplers: Mapping[str, Sampler], rounds: int = 31) -> dict[str, list[float]]:
    """Give each sampler one turn a round, reversing the order from round to round."""
    samples: dict[str, list[float]] = {name: [] for name in samplers}
    order = list(samplers)
    for _ in range(rounds):
        for name in order:
            samples[name].append(samplers[name]())
        order.reverse()
    return samples


@dataclass(frozen=True)
class Ratio:
    """The quartiles of a ratio over all rounds."""

    low: float
    median: float
    high: float


def ratio(numerators: Sequence[float], denominators: Sequence[float]) -> Ratio:
    each = [a / b for a, b in zip(numerators, denominators, strict=True)]
    return Ratio(*statistics.quantiles(each, n=4, method="inclusive"))
