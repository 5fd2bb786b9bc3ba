"""Runs the steps that are out of date, in parallel, with progress on a terminal."""

from __future__ import annotations

import logging
import os
import shutil
import sys
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from ._step import Step, remove_leftovers

_QUIET_SECONDS = 1.0
_logger = logging.getLogger("tvm_ffi.cpp.extension")


class _Progress:
    """One line on the terminal, rewritten in place and erased at the end."""

    def __init__(self, name: str, total: int) -> None:
        self._name, self._total = name, total
        self._started = time.monotonic()
        self._enabled = sys.stderr is not None and sys.stderr.isatty()
        self._width = 0

    def show(self, done: int, activity: str) -> None:
        seconds = time.monotonic() - self._started
        if self._enabled and seconds >= _QUIET_SECONDS:
            line = f"Building {self._name} [{done}/{self._total}] {seconds:.0f} s, {activity}"
            self._write(line[: shutil.get_terminal_size().columns - 1])

    def erase(self) -> None:
        if self._width:
            self._write("")

    def _write(self, line: str) -> None:
        print(f"\r{line:<{self._width}}\r", end="", file=sys.stderr, flush=True)
        self._width = len(line)


def update(name: str, folder: Path, compiles: Sequence[Step], link: Step) -> None:
    """Bring the product of `link` up to date. The caller holds the folder's lock."""
    stale = [step for step in compiles if not step.is_current(folder)]
    if not stale and link.is_current(folder):
        return
    remove_leftovers(folder)
    progress = _Progress(name, len(stale) + 1)
    pool = ThreadPoolExecutor(jobs())
    try:
        _finish({pool.submit(step.run, folder): step for step in stale}, 0, progress)
        if not link.is_current(folder):
            _finish({pool.submit(link.run, folder): link}, len(stale), progress)
    finally:
        pool.shutdown(cancel_futures=True)
        progress.erase()


def _finish(running: dict[Future[str], Step], done_before: int, progress: _Progress) -> None:
    """Wait for every step, so that one error reports all the files that fail."""
    while pending := wait(running, timeout=0.25).not_done:
        first = next(step for future, step in running.items() if future in pending)
        progress.show(done_before + len(running) - len(pending), first.describe())
    failures = []
    for future in running:
        try:
            log = future.result()
        except RuntimeError as error:
            failures.append(str(error))
            continue
        if os.environ.get("TVM_FFI_CPP_EXTENSION_LOG_BUILD", "0") not in ("", "0"):
            _logger.info("%s", log)
    if failures:
        raise RuntimeError("\n\n".join(dict.fromkeys(failures)))


def jobs() -> int:
    """Return how many compilers may run at once."""
    setting = os.environ.get("MAX_JOBS", "").strip() or "0"
    if not setting.isdecimal():
        raise ValueError(f"MAX_JOBS must be a number of jobs, not {setting!r}")
    return int(setting) or len(os.sched_getaffinity(0))
