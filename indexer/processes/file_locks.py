"""Locks between the processes of one machine. A lock ends with its holder, however that ends."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def file_lock(path: Path, wait: bool) -> Iterator[bool]:
    """Holds the lock, and neither empties nor deletes its file. Yields False if it is taken and `wait` is false."""
    # Another thread may release it. A soft lock would outlast a killed holder.
    lock = FileLock(path, blocking=wait, thread_local=False, fallback_to_soft=False)
    with ExitStack() as stack:
        with suppress(Timeout):
            stack.enter_context(lock)
        yield lock.is_locked


def is_locked(path: Path) -> bool:
    """Tells by taking the lock for a moment, so two that ask at once may take each other for its holder."""
    if not path.exists():
        return False
    with file_lock(path, wait=False) as is_ours:
        return not is_ours
