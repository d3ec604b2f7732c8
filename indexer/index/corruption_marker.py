"""A file that marks the index as unusable. Any process may leave it; the worker then queues a rebuild."""

from contextlib import suppress
from pathlib import Path

from indexer.errors import IndexUnusableError

_FILE_NAME = "unusable"


def mark_unusable(folder: Path, problem: str) -> IndexUnusableError:
    """Leaves the marker, and returns the error to raise."""
    with suppress(OSError):
        (folder / _FILE_NAME).touch()
    return IndexUnusableError(
        f"The index in {folder} {problem}. `scavo rebuild` makes it again from the stored pages."
    )


def is_set(folder: Path) -> bool:
    return (folder / _FILE_NAME).exists()


def clear(folder: Path) -> None:
    (folder / _FILE_NAME).unlink(missing_ok=True)
