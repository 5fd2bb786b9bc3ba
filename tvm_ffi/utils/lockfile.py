"""A lock between processes."""

from __future__ import annotations

import os
from types import TracebackType
from typing import Literal


class FileLock:
    """An exclusive lock on a file, which the system releases if its process dies.

    It is not reentrant. Threads that must exclude each other each create their own instance.
    """

    def __init__(self, lock_file_path: str | os.PathLike[str]) -> None:
        try:
            import filelock
        except ImportError as error:
            raise ImportError(
                "FileLock and JIT builds need filelock 3.12 or later: run `pip install filelock`"
            ) from error
        self.lock_file_path = os.fspath(lock_file_path)
        self._lock = filelock.FileLock(self.lock_file_path, thread_local=False)

    def __enter__(self) -> FileLock:
        self.blocking_acquire()
        return self

    def __exit__(
        self,
        exc_type: type[BaseException] | None,
        exc_val: BaseException | None,
        exc_tb: TracebackType | None,
    ) -> Literal[False]:
        self.release()
        return False

    def acquire(self) -> bool:
        """Take the lock if it is free, without waiting, and return whether it was."""
        try:
            return not self._lock.is_locked and self.blocking_acquire(timeout=0)
        except TimeoutError:
            return False

    def blocking_acquire(self, timeout: float | None = None, poll_interval: float = 0.1) -> bool:
        """Wait for the lock and return True, or raise TimeoutError after `timeout` seconds."""
        if self._lock.is_locked:
            raise RuntimeError("Lock is already held, and one FileLock cannot take it twice")
        limit = -1 if timeout is None else max(timeout, 0)
        try:
            self._lock.acquire(limit, poll_interval=poll_interval)
        except TimeoutError:
            raise TimeoutError(
                f"Failed to acquire lock on '{self.lock_file_path}' within {timeout} s, "
                "as another holds it"
            ) from None
        return True

    def release(self) -> None:
        """Release the lock, if this instance holds it."""
        self._lock.release()
