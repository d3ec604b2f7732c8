"""Work that is shared out among copies of a process. Each test has a process of its own, with no other thread."""

import subprocess
import sys

import psutil
import pytest

from indexer.processes.file_locks import is_locked
from tests.support.product import PROJECT

START = """
import os, signal, time
from pathlib import Path
from threading import Thread
from indexer.errors import ScavoError
from indexer.processes.file_locks import file_lock
from indexer.processes.forks import can_fork, in_parallel

def refuse():
    raise ScavoError("The disk is full.")

def hang():
    os.write(2, b"%d\\n" % os.getpid())
    time.sleep(600)
"""


def run(code):
    command = [sys.executable, "-c", START + code]
    return subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, timeout=120)


def test_each_task_has_a_process_and_the_results_keep_their_order():
    code = "first, *others = in_parallel([os.getpid, os.getpid, lambda: 'x' * 999_999])\n"
    assert run(code + "print(first == os.getpid() != others[0], len(others[1]))").stdout == "True 999999\n"


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ("int, refuse, hang", "ScavoError: The disk is full."),
        ("refuse, hang", "ScavoError: The disk is full."),
        ("int, lambda: 1 / 0", "RuntimeError: ZeroDivisionError"),
        ("int, lambda: os.kill(os.getpid(), signal.SIGKILL)", "ScavoError: A worker process crashed"),
    ],
)
def test_a_failure_is_raised_once_and_ends_the_other_copies(tasks, message):
    ended = run(
        f"try:\n in_parallel([{tasks}])\nexcept Exception as e:\n print(f'{{type(e).__name__}}: {{e}}')"
    )
    assert (ended.stdout.startswith(message), ended.stdout.count("\n")) == (True, 1), ended


def test_a_copy_holds_no_lock_and_ends_when_its_parent_is_killed(tmp_path):
    lock = tmp_path / "lock"
    code = f"with file_lock(Path({str(lock)!r}), wait=True): in_parallel([lambda: time.sleep(600), hang])"
    with subprocess.Popen(
        [sys.executable, "-c", START + code], cwd=PROJECT, stderr=subprocess.PIPE
    ) as parent:
        copy = psutil.Process(int(parent.stderr.readline()))
        copy.suspend()
        assert is_locked(lock)
        parent.kill()
        parent.wait()
        is_still_locked = is_locked(lock)
        copy.resume()
        assert parent.stderr.read() == b""  # which returns once the copy has ended
    assert not is_still_locked


def test_a_process_with_another_thread_may_not_fork():
    code = "alone = can_fork()\nThread(target=time.sleep, args=[600], daemon=True).start()\n"
    assert run(code + "print(alone, can_fork())").stdout == "True False\n"
