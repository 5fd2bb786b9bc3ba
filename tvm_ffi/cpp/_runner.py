"""Runs the steps that are out of date, in parallel, with progress on a terminal."""

from __future__ import annotations

import contextlib
import logging
import os
import shutil
import sys
import time
from collections.abc import Sequence
from concurrent import futures
from pathlib import Path

from ._step import Job, Step, remove_leftovers

_REDRAW_SECONDS = 0.2
_QUIET_SECONDS = 1.0
_logger = logging.getLogger("tvm_ffi.cpp.extension")


class _Progress:
    """One line on the terminal, rewritten in place and erased at the end."""

    def __init__(self, name: str, total: int) -> None:
        self._name, self._total = name, total
        self._started = time.monotonic()
        self._enabled = sys.stderr is not None and sys.stderr.isatty()
        self._line = ""
        self.done = 0

    def show(self, activity: str) -> None:
        seconds = time.monotonic() - self._started
        if self._enabled and seconds >= _QUIET_SECONDS:
            line = f"Building {self._name} [{self.done}/{self._total}] {seconds:.0f} s, {activity}"
            self._write(line[: shutil.get_terminal_size().columns - 1])

    def erase(self) -> None:
        self._write("")

    def _write(self, line: str) -> None:
        if line != self._line:
            print(f"\r{line:<{len(self._line)}}\r", end="", file=sys.stderr, flush=True)
        self._line = line


def update(name: str, folder: Path, compiles: Sequence[Step], link: Step) -> None:
    """Bring the product of `link` up to date. The caller holds the folder's lock."""
    stale = [step for step in compiles if step.change(folder)]
    if not stale and not link.change(folder):
        return
    remove_leftovers(folder)
    progress = _Progress(name, len(stale) + 1)
    try:
        _run(stale, folder, progress)
        if link.change(folder):
            link.protect(folder, (path for step in compiles for path in step.stamp(folder).files()))
            _run([link], folder, progress)
    finally:
        progress.erase()


def _run(steps: Sequence[Step], folder: Path, progress: _Progress) -> None:
    """Run every step, so that one error reports all the files that fail."""
    work, failures = [Job(step, folder) for step in steps], []
    with contextlib.ExitStack() as cleanup:
        for job, future in zip(work, _submit(work, cleanup), strict=True):
            while future and not futures.wait([future], _REDRAW_SECONDS).done:
                progress.show(job.step.describe())
            try:
                _log(future.result() if future else job.run())
            except RuntimeError as error:
                failures.append(str(error))
            progress.done += 1
    if failures:
        raise RuntimeError("\n\n".join(failures))


def _submit(work: list[Job], cleanup: contextlib.ExitStack) -> list[futures.Future[str] | None]:
    started: list[futures.Future[str] | None] = [None] * len(work)
    # Python starts no thread once the main one has ended, as in `atexit`. The rest run in turn.
    with contextlib.suppress(RuntimeError):
        pool = cleanup.enter_context(futures.ThreadPoolExecutor(jobs()))
        for index, job in enumerate(work):
            cleanup.callback(job.stop)
            started[index] = future = pool.submit(job.run)
            cleanup.callback(future.cancel)
    return started


def _log(text: str) -> None:
    if is_on("TVM_FFI_CPP_EXTENSION_LOG_BUILD"):
        _logger.info("%s", text)


def is_on(variable: str) -> bool:
    """Return whether a switch in the environment is set."""
    return os.environ.get(variable, "0") not in ("", "0")


def jobs() -> int:
    """Return how many compilers may run at once."""
    setting = os.environ.get("MAX_JOBS", "").strip() or "0"
    if not setting.isdecimal():
        raise ValueError(f"MAX_JOBS must be a number of jobs, not {setting!r}")
    return int(setting) or len(os.sched_getaffinity(0))
