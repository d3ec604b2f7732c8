"""Indexes a local folder. Scrapy has nothing to add here, so files go straight to the extractors."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.config.home import Home
from indexer.config.settings import Settings
from indexer.errors import InputError, ScavoError
from indexer.extract.local_files import LocalFile
from indexer.extract.pool import ExtractorPool
from indexer.model.visit import Outcome, Visit
from indexer.sources.folder_scan import FolderScan
from indexer.store.presence import has_stored

if TYPE_CHECKING:
    from indexer.sources.folder_run import FolderRun
    from indexer.store.database import Store

Progress = Callable[[int, int, str], None]

_BATCH_FILES, _BATCH_BYTES = 50, 1 << 20
_BATCHES_AHEAD, _BYTES_AHEAD = 32, 128 << 20
_SAVE_FILES, _SAVE_BYTES = 1500, 16 << 20
_MAY_BE_TROUBLED = (Outcome.KEPT, Outcome.FAILED)


@dataclass
class FolderReport:
    folder: Path
    unchanged: int
    left_out: Counter[str]
    """By extension."""
    read: int = 0
    removed: int = 0
    troubles: list[tuple[str, str]] = field(default_factory=list)
    """The URL of each file that could not be read in full, and why."""
    problem: str = ""
    """Why the run as a whole has not succeeded."""


def index_folder(
    home: Home,
    settings: Settings,
    folder: Path,
    url: str | None,
    public: bool,
    progress: Progress | None = None,
) -> FolderReport:
    """Brings the store in line with the folder. `catch_up` then does the same for the index.

    It opens the store itself, and only once there is something to save or to compare with.
    """
    scan = FolderScan(folder := folder.expanduser().resolve(), url, public, settings)
    is_held = False
    if has_stored(home):
        from indexer.sources.folder_run import walk_known

        is_held = walk_known(home, scan)
    else:
        scan.walk({}, (), home.path)
    if not (scan.changed or scan.unchanged or scan.missing or scan.closed):
        if not folder.is_dir():
            raise InputError(f"There is no folder {folder}.")
        raise ScavoError(f"{folder} holds no file that Scavo reads.")

    report = FolderReport(folder, len(scan.unchanged), scan.left_out, troubles=list(scan.closed.items()))
    if scan.changed or scan.missing or scan.forwards or is_held:
        asyncio.run(_run(home, scan, settings, report, progress))
    shut_out = scan.root in scan.closed or any(url.startswith(tuple(scan.closed)) for url in scan.spared)
    if shut_out and not report.problem:
        report.problem = f"Not all of {folder} could be listed. What was indexed there stays."
    return report


async def _run(
    home: Home, scan: FolderScan, settings: Settings, report: FolderReport, progress: Progress | None
) -> None:
    """Saves in a thread, so that the workers' answers are collected, and their clocks stopped, meanwhile."""
    if scan.changed and settings.site:
        from indexer.extract.named_fields import check_selectors

        check_selectors(settings)
    async with AsyncExitStack() as stack:
        extractors = await stack.enter_async_context(ExtractorPool(settings.reading))
        reading = _Batches(extractors, scan.changed)
        await asyncio.sleep(0.01)  # lets the workers start, and read while the store's code is loaded
        run = await asyncio.to_thread(_begin, home, scan)
        stack.enter_context(run.store)
        unsaved: list[Visit] = []
        size = 0
        while visits := await reading.next():
            unsaved += visits
            size += sum(len(visit.copy.original) for visit in visits if visit.copy)
            report.read += len(visits)
            report.troubles += [
                (v.url, v.reason) for v in visits if v.reason and v.outcome in _MAY_BE_TROUBLED
            ]
            if progress:
                progress(report.read, len(scan.changed), visits[-1].url)
            if len(unsaved) >= _SAVE_FILES or size >= _SAVE_BYTES or report.read == len(scan.changed):
                await asyncio.to_thread(run.save, unsaved)
                unsaved, size = [], 0
        await extractors.close()
        report.removed, report.problem = run.finalize(settings.crawl.hold_share)


def _begin(home: Home, scan: FolderScan) -> "FolderRun":
    from indexer.sources.folder_run import FolderRun

    return FolderRun(home, scan)


class _Batches:
    """Keeps the workers supplied with batches, whose visits it hands out in order."""

    def __init__(self, extractors: ExtractorPool, files: list[LocalFile]) -> None:
        self._readers, self._waiting = extractors, _batches(files)
        self._begun: deque[tuple[asyncio.Task[list[Visit]], int]] = deque()
        self._supply()

    def _supply(self) -> None:
        while len(self._begun) < _BATCHES_AHEAD and sum(size for _, size in self._begun) < _BYTES_AHEAD:
            batch, size = next(self._waiting, ([], 0))
            if not batch:
                break
            self._begun.append((asyncio.create_task(self._readers.read_files(batch)), size))

    async def next(self) -> list[Visit]:
        """Empty at the end."""
        self._supply()
        return await self._begun.popleft()[0] if self._begun else []


def _batches(files: list[LocalFile]) -> Iterator[tuple[list[LocalFile], int]]:
    """Each with its bytes. Small pages travel together; a document may need all the time there is."""
    batch: list[LocalFile] = []
    size = 0
    for file in files:
        if file.needs_body and not file.path.lower().endswith((".html", ".htm", ".txt", ".md")):
            yield [file], file.source.size
            continue
        batch.append(file)
        size += file.source.size * file.needs_body
        if len(batch) >= _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch, size
            batch, size = [], 0
    if batch:
        yield batch, size


def catch_up(store: "Store", settings: Settings) -> int | None:
    """Updates the index, and returns its number of pages; None if it was up to date, which is told quickly."""
    from indexer.sources.folder_run import is_index_behind

    if not is_index_behind(store, settings):
        return None
    from indexer.indexing.update import update

    return update(store, settings)
