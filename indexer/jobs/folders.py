"""Indexes a local folder. Scrapy has nothing to add here, so files go straight to the readers."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from indexer.config.home import Home
from indexer.config.settings import Settings, load_settings
from indexer.errors import InputError, ScavoError
from indexer.extract.local_files import LocalFile
from indexer.extract.readers import Readers
from indexer.index import alarm
from indexer.jobs.crawls import hold_problem
from indexer.jobs.folder_survey import Survey
from indexer.store import backlog, history, links, removals
from indexer.store.backlog import Change
from indexer.store.database import Store
from indexer.store.presence import has_stored
from indexer.store.runs import FOLDER, Run
from indexer.store.settling import settle
from indexer.store.stamps import make_private, stamps_under
from indexer.visits import Outcome, Visit

Progress = Callable[[int, int, str], None]

_BATCH_FILES, _BATCH_BYTES = 50, 1 << 20
_BATCHES_AHEAD, _BYTES_AHEAD = 32, 128 << 20
_SAVE_FILES, _SAVE_BYTES = 1500, 16 << 20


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
    home: Home, folder: Path, url: str | None, public: bool, progress: Progress | None = None
) -> FolderReport:
    """Brings the store in line with the folder. `catch_up` then does the same for the index."""
    settings = load_settings(home)
    survey = Survey(folder := folder.expanduser().resolve(), url, public, settings)
    known, excluded, is_held = {}, {}, False
    if has_stored(home):
        with Store(home) as store:
            with store.reading() as connection:
                known, excluded = stamps_under(connection, survey.root), removals.excluded(connection)
                is_held = bool(history.open_holds(connection))
            if survey.private and (exposed := [key for key, stamp in known.items() if not stamp.private]):
                with store.writing() as connection:
                    make_private(connection, exposed)
    survey.walk(known, excluded, home.path)
    if not (survey.changed or survey.unchanged or survey.missing or survey.closed):
        if not folder.is_dir():
            raise InputError(f"There is no folder {folder}.")
        raise ScavoError(f"{folder} holds no file that Scavo reads.")

    report = FolderReport(
        folder, len(survey.unchanged), survey.left_out, troubles=list(survey.closed.items())
    )
    if survey.changed or survey.missing or survey.forwards or is_held:
        with Store(home) as store:
            with store.writing() as connection:
                run = Run.begin(connection, FOLDER, survey.root)
            asyncio.run(_read(store, run, settings, survey.changed, report, progress))
            # Settling finds the missing files that have a copy by itself.
            rest = [
                Visit(url, Outcome.GONE, "the file is gone")
                for url in survey.missing
                if not known[url].has_copy
            ]
            rest += [Visit(url, Outcome.UNCHANGED) for url in survey.unchanged + survey.spared]
            with store.writing() as connection:
                run.save(connection, rest + survey.forwards)
            settled = settle(store, run, [survey.root], settings.crawl.hold_share)
        report.removed, report.problem = settled.gone, hold_problem(settled)
    shut_out = survey.root in survey.closed or any(
        url.startswith(tuple(survey.closed)) for url in survey.spared
    )
    if shut_out and not report.problem:
        report.problem = f"Not all of {folder} could be listed. What was indexed there stays."
    return report


async def _read(
    store: Store,
    run: Run,
    settings: Settings,
    files: list[LocalFile],
    report: FolderReport,
    progress: Progress | None,
) -> None:
    """Keeps the workers supplied with batches while it saves those that they have read."""
    if files and settings.site:
        from indexer.extract.fields import check_selectors

        check_selectors(settings)
    waiting = deque(_batches(files))
    reading: deque[tuple[asyncio.Task[list[Visit]], int]] = deque()
    unsaved: list[Visit] = []
    async with Readers(settings.reading) as readers:
        while waiting or reading:
            while (
                waiting and len(reading) < _BATCHES_AHEAD and sum(size for _, size in reading) < _BYTES_AHEAD
            ):
                batch, size = waiting.popleft()
                reading.append((asyncio.create_task(readers.read_files(batch)), size))
            visits = await reading.popleft()[0]
            unsaved += visits
            report.read += len(visits)
            if progress:
                progress(report.read, len(files), visits[-1].url)
            size = sum(len(visit.copy.original) for visit in unsaved if visit.copy)
            if len(unsaved) >= _SAVE_FILES or size >= _SAVE_BYTES or not (waiting or reading):
                # In a thread, so that the workers' answers are collected, and their clocks stopped, meanwhile.
                await asyncio.to_thread(_save, store, run, unsaved, report)
                unsaved = []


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


def _save(store: Store, run: Run, visits: list[Visit], report: FolderReport) -> None:
    troubled = (visit for visit in visits if visit.outcome in (Outcome.KEPT, Outcome.FAILED) and visit.reason)
    report.troubles += [(visit.url, visit.reason) for visit in troubled]
    with store.writing() as connection:
        run.save(connection, visits)


def catch_up(home: Home) -> int | None:
    """Updates the index, and returns its number of pages; None if it was up to date, which is told quickly."""
    with Store(home) as store, store.reading() as connection:
        is_behind = links.has_unfiled(connection) or any(
            backlog.pending(connection, kind).rows for kind in Change
        )
    if (
        not is_behind
        and home.index_path.exists()
        and not (alarm.is_raised(home.index_path) or load_settings(home).index.url)
    ):
        return None
    from indexer.jobs.indexing import update

    return update(home)
