"""The mark that whoever finds the index unusable leaves, for the worker, which then has it rebuilt."""

from contextlib import suppress
from pathlib import Path

from indexer.errors import IndexUnusableError

_MARK = "unusable"


def mark_unusable(folder: Path, problem: str) -> IndexUnusableError:
    """Leaves the mark, and returns the error to raise."""
    with suppress(OSError):
        (folder / _MARK).touch()
    return IndexUnusableError(
        f"The index in {folder} {problem}. `scavo rebuild` makes it again from the stored pages."
    )


def is_set(folder: Path) -> bool:
    return (folder / _MARK).exists()


def clear(folder: Path) -> None:
    (folder / _MARK).unlink(missing_ok=True)
