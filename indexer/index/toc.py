"""Whoosh's table of contents, which names the segments of one generation of the index."""

import os
from io import BytesIO
from pathlib import Path

from whoosh.filedb.filestore import FileStorage
from whoosh.filedb.structfile import StructFile
from whoosh.index import TOC, clean_files

from indexer.errors import IndexOutdatedError
from indexer.index.codec import SegmentEntry, whoosh_schema
from indexer.index.corruption_marker import mark_unusable
from indexer.model.content import EXTRACTION_FORMAT
from indexer.schema import SIGNATURE, Layout

NAME = "MAIN"
"""The name that `whoosh.index.open_dir` looks for."""
FORMAT = (3, EXTRACTION_FORMAT, *SIGNATURE)
"""Raise the number when segments, or the words that go into them, change. The index is then built again."""


class _DurableStorage(FileStorage):
    """Syncs a new table as it is renamed into place. Whoosh does not, so a power cut would leave it empty."""

    def rename_file(self, oldname: str, newname: str, safe: bool = False) -> None:
        folder = Path(self.folder)
        _sync(folder / oldname)
        _sync(folder)
        super().rename_file(oldname, newname, safe)
        _sync(folder)

    def open_file(self, name: str, **_: object) -> StructFile:
        """Reads the file whole, because Whoosh leaves a table open if it turns out to be damaged."""
        return StructFile(BytesIO(Path(self.folder, name).read_bytes()), name)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def latest_generation(folder: Path) -> int:
    """The number of the newest table; -1 if there is no index."""
    try:
        names = [path.name for path in folder.iterdir()]
    except (FileNotFoundError, NotADirectoryError):
        return -1
    return max((int(name[len(NAME) + 2 : -4]) for name in names if name.endswith(".toc")), default=-1)


def table_path(folder: Path | str, generation: int) -> str:
    return f"{folder}/_{NAME}_{generation}.toc"


def read_entries(folder: Path, generation: int) -> list[SegmentEntry]:
    """The segments of a generation. Raises FileNotFoundError if a later one has replaced it."""
    try:
        table = TOC.read(_DurableStorage(str(folder), readonly=True), NAME, generation)
    except FileNotFoundError:
        raise
    except Exception as error:  # a damaged pickle raises nearly anything
        raise mark_unusable(folder, f"is damaged ({error})") from error
    entries: list[SegmentEntry] = table.segments
    is_ours = all(isinstance(entry, SegmentEntry) for entry in entries)
    if not is_ours or getattr(table.schema, "format", None) != FORMAT:
        mark_unusable(folder, "is outdated")
        raise IndexOutdatedError(f"The index in {folder} was written by another version.")
    return entries


def write_entries(folder: Path, layout: Layout, entries: list[SegmentEntry]) -> None:
    """Makes these segments the next generation. Needs the commit lock."""
    generation = latest_generation(folder) + 1
    schema = whoosh_schema(layout)
    schema.format = FORMAT
    for entry in entries:
        entry.has_stock_fields = False
    TOC(schema, entries, generation).write(_DurableStorage(str(folder)), NAME)


def delete_others(folder: Path, entries: list[SegmentEntry]) -> None:
    """Deletes all files but those of the latest generation, which has these segments. Needs both locks."""
    clean_files(FileStorage(str(folder)), NAME, latest_generation(folder), entries)
    for abandoned in folder.glob("*.toc.*"):
        abandoned.unlink()
