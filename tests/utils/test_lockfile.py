import threading

import pytest
from support import process

from tvm_ffi.utils import FileLock

pytest.importorskip("filelock")


def test_it_excludes_other_instances_and_processes(tmp_path):
    path = tmp_path / "my lock é"
    attempt = "import sys, tvm_ffi.utils as u; print(u.FileLock(sys.argv[1]).acquire())"
    with FileLock(path) as lock:
        assert lock.lock_file_path == str(path)
        assert not FileLock(path).acquire()
        assert process.script(attempt, path).stdout == "False\n"
        with pytest.raises(TimeoutError, match=r"Failed to acquire lock on .*my lock é"):
            FileLock(path).blocking_acquire(timeout=0.02, poll_interval=0.01)
    assert process.script(attempt, path).stdout == "True\n"
    assert FileLock(path).acquire()


def test_it_is_not_reentrant(tmp_path):
    lock = FileLock(tmp_path / "lock")
    assert lock.acquire()
    assert not lock.acquire()
    with pytest.raises(RuntimeError, match="already held"):
        lock.blocking_acquire()
    lock.release()
    lock.release()
    assert FileLock(tmp_path / "lock").acquire()


def test_an_exception_or_another_thread_releases_it(tmp_path):
    lock = FileLock(tmp_path / "lock")
    with pytest.raises(KeyError), lock:
        raise KeyError
    assert lock.acquire()
    threading.Timer(0.02, lock.release).start()
    assert FileLock(tmp_path / "lock").blocking_acquire(timeout=60, poll_interval=0.01)


def test_a_missing_dependency_is_named():
    code = "import sys; sys.modules['filelock'] = None; import tvm_ffi.utils as u; u.FileLock('x')"
    assert "pip install filelock" in process.script(code, check=False).stderr
