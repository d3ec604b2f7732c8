"""Works through the files that have scanned pages, a page for each core at a time. No picture is read twice."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from indexer.config.settings import Settings
from indexer.enrich.ocr import recognize, tesseract_name
from indexer.enrich.queue import WorkQueue
from indexer.enrich.tesseract import BrokenTesseractError, Tesseract, installed
from indexer.errors import UnreadableError
from indexer.extract.scans import draw
from indexer.extract.source import Source, one_line
from indexer.model.content import Content, unpack_content
from indexer.processes.pool import ProcessPool, WorkerLostError, cores
from indexer.store import enrichments, outbox, pages, scans
from indexer.store.database import Store
from indexer.store.enrichments import Task, Tool
from indexer.store.outbox import Change
from indexer.store.scans import ScanText
from indexer.urls.identity import fingerprint

MAX_SECONDS = 600
"""For one page. It is far more than any needs, since background work gets only the time that nothing else wants."""
MAX_WORKERS = 8
_FILLING_SECONDS = 60


class _Page(NamedTuple):
    scans_id: int
    position: int
    source: Source
    content: Content


def has_scans_to_read(store: Store) -> bool:
    """Whether some wait that this node can read. With a broken Tesseract they do, so that the fault is reported."""
    with store.reading() as connection:
        if not scans.has_any(connection):
            return False
        try:
            tesseract = installed()
        except BrokenTesseractError:
            return bool(scans.waiting(connection, None))
        return bool(tesseract and scans.waiting(connection, tesseract.ids))


class ScanReader:
    def __init__(self, store: Store, settings: Settings, queue: WorkQueue, runner: asyncio.Runner) -> None:
        self._store, self._queue, self._runner = store, queue, runner
        self._at_once = min(cores(), MAX_WORKERS)
        self.workers = ProcessPool(self._at_once, MAX_SECONDS, settings.reading.memory_mb)
        self._last_language = ""
        self._fill_at = 0.0
        self.recognized = 0
        """The pages that it has given to Tesseract."""

    def claim(self, tesseract: Tesseract) -> list[int]:
        """The next files, the shortest first. The queue is filled here, so nothing that changes a page has to."""
        if time.monotonic() >= self._fill_at:
            with self._store.reading() as connection:
                waiting = scans.waiting(connection, tesseract.ids)
            with self._store.writing() as connection:
                enrichments.add_new(connection, Task.SCANS, dict(waiting))
            self._fill_at = time.monotonic() + _FILLING_SECONDS
        return self._queue.claim(Task.SCANS, self._at_once)

    def read(self, claimed: list[int], tesseract: Tesseract) -> int:
        """Reads a few pages, and returns their number. Files that have more go back into the queue."""
        unread = (page for scans_id in claimed for page in self._unread(scans_id, tesseract))
        due = list(islice(unread, self._at_once))
        results = self._runner.run(self._read_all(due, tesseract))
        with self._store.writing() as connection:
            for page, result in zip(due, results, strict=True):
                scans.save(connection, page.scans_id, page.position, result)
            digests = {each for page in due for each in scans.holders(connection, page.scans_id).values()}
            outbox.note(connection, Change.SCANS, digests)
            self._queue.finish(connection, Task.SCANS)
            for scans_id in claimed:
                enrichments.add(
                    connection, Task.SCANS, dict(scans.waiting(connection, tesseract.ids, scans_id))
                )
            enrichments.note_tool(connection, scans.KIND, Tool(tesseract.id))
        return len(due)

    def _unread(self, scans_id: int, tesseract: Tesseract) -> Iterator[_Page]:
        """There are none if the file has been hidden or replaced since it was queued."""
        with self._store.reading() as connection:
            key = next(iter(scans.holders(connection, scans_id)), None)
            if key is None or (original := pages.original(connection, key)) is None:
                return
            content = unpack_content(pages.content(connection, key))
            done = scans.positions_read(connection, scans_id, tesseract.ids)
        source = Source(original.url, original.body, original.content_type, headers=original.headers)
        yield from (_Page(scans_id, n, source, content) for n in range(len(content.scans)) if n not in done)

    async def _read_all(self, due: list[_Page], tesseract: Tesseract) -> list[ScanText]:
        return await asyncio.gather(*(self._read(page, tesseract) for page in due))

    async def _read(self, page: _Page, tesseract: Tesseract) -> ScanText:
        try:
            picture = await self.workers.call(draw, page.source, page.content.scans[page.position])
            image = fingerprint(picture)
            with self._store.reading() as connection:
                if known := scans.of_image(connection, image, tesseract.ids):
                    return known
            self.recognized += 1
            guess = tesseract_name(page.content.language) or self._last_language
            text, self._last_language, lacking = await self.workers.call(recognize, tesseract, picture, guess)
        except (UnreadableError, WorkerLostError, RuntimeError) as error:
            return ScanText(tesseract.id, problem=one_line(str(error)))
        return ScanText(tesseract.id_with_languages if lacking else tesseract.id, image, text, lacking)


@contextmanager
def scan_reader(store: Store, settings: Settings, queue: WorkQueue) -> Iterator[ScanReader]:
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        reader = ScanReader(store, settings, queue, runner)
        try:
            yield reader
        finally:
            runner.run(reader.workers.close())
