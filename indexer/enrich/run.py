"""Does the background work that waits, stage by stage, and hands its results to the index as it goes."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import NamedTuple

from indexer.config.settings import Settings, load_settings
from indexer.embedding.models import Model, ModelName, model_folder
from indexer.engines.registry import open_index
from indexer.enrich.model_choice import use_model, wanted_model
from indexer.enrich.queue import Progress, WorkQueue, work_queue
from indexer.enrich.scans import ScanReader, has_scans_to_read, scan_reader
from indexer.enrich.tesseract import Tesseract, installed
from indexer.enrich.vectors import embed
from indexer.errors import ScavoError
from indexer.indexing.update import update_vectors
from indexer.processes.pool import cores
from indexer.store import enrichments, outbox, scans, vectors
from indexer.store.database import Connection, Store
from indexer.store.enrichments import Task, Tool
from indexer.store.outbox import Change

_BATCH = {Task.QUICK: 100, Task.FULL: 16}
"""Documents in one transaction: a few seconds' work, which is what a kill loses."""
_KINDS = {Task.QUICK: vectors.KIND, Task.SCANS: scans.KIND, Task.FULL: vectors.KIND}
_INDEXING_SECONDS = 30
_COUNTING_SECONDS = 10


class Done(NamedTuple):
    passages: int = 0
    """Those that were given to the model."""
    scans: int = 0
    """The pages that were given to Tesseract."""


def has_work(store: Store, settings: Settings) -> bool:
    """Whether `enrich` has anything to do on this node."""
    return _model_with_work(store, settings) is not None or has_scan_work(store)


def has_scan_work(store: Store) -> bool:
    return _has_unindexed_scans(store) or has_scans_to_read(store)


def _has_unindexed_scans(store: Store) -> bool:
    with store.reading() as connection:
        return bool(outbox.pending(connection, Change.SCANS, enough=1).rows)


def _model_with_work(store: Store, settings: Settings) -> ModelName | None:
    if (name := wanted_model(store, settings)) is None:
        return None
    indexed_model = open_index(store.home, settings).model
    with store.reading() as connection:
        is_behind = (
            {vectors.model_id(connection), indexed_model} != {name.id}
            or not model_folder(store.home, name.id).exists()
            or bool(enrichments.tool(connection, vectors.KIND).problem)
            or any(enrichments.waiting(connection, task) for task in _BATCH)
            or bool(outbox.pending(connection, Change.VECTORS, enough=1).rows)
        )
    return name if is_behind else None


def enrich(store: Store, settings: Settings, progress: Progress, quick: bool = False) -> Done:
    """If the model or Tesseract fails, the other goes on. The failure is noted for `status`, and raised."""
    reads_scans = not quick and has_scan_work(store)
    name = wanted_model(store, settings) if reads_scans else _model_with_work(store, settings)
    if not (name or reads_scans):
        return Done()
    with work_queue(store) as queue, _Run(store, settings, queue, progress) as run:
        if name:
            run.add_meaning(name, quick)
        if not quick:
            run.add_scans()
        done = run.work()
    if done.scans and wanted_model(store, settings) != name:  # the scans are in other languages
        return done._replace(passages=done.passages + enrich(store, settings, progress).passages)
    return done


class _Run(ExitStack):
    def __init__(self, store: Store, settings: Settings, queue: WorkQueue, progress: Progress) -> None:
        super().__init__()
        self._store, self._settings, self._queue, self._progress = store, settings, queue, progress
        self._steps: dict[Task, Callable[[], bool]] = {}
        """Each does one batch, and returns whether there was one."""
        self._failures: list[ScavoError] = []
        self._done = Done()
        self._last_task: Task | None = None
        self._indexed_at = time.monotonic()
        self._waiting: Counter[Task] = Counter()
        self._counted_at = 0.0

    def add_meaning(self, name: ModelName, quick: bool) -> None:
        with self._noting_failure(vectors.KIND):
            model, threads = use_model(self._store, name, self._progress.say), ThreadPoolExecutor(cores())
            self.callback(threads.shutdown, cancel_futures=True)
            for task in [Task.QUICK] if quick else _BATCH:
                self._steps[task] = partial(self._embed, task, model, name.id, threads)

    def add_scans(self) -> None:
        with self._noting_failure(scans.KIND):
            if has_scans_to_read(self._store) and (tesseract := installed()):
                reader = self.enter_context(scan_reader(self._store, self._settings, self._queue))
                self._steps[Task.SCANS] = partial(self._read_scans, reader, tesseract)

    def work(self) -> Done:
        """After each batch it starts from the first task again, so a new page never waits long for its quick stage."""
        self._index_if(_has_unindexed_scans(self._store))  # what a killed run has read
        while any(self._step(task) for task in Task):
            pass
        self._index_if(True)
        if self._failures:
            raise self._failures[0]
        return self._done

    def _step(self, task: Task) -> bool:
        if task in self._steps:
            with self._noting_failure(_KINDS[task]):
                return self._steps[task]()
        return False

    @contextmanager
    def _noting_failure(self, kind: str) -> Iterator[None]:
        try:
            yield
        except ScavoError as error:
            self._failures.append(error)
            self._give_up(kind)
            with self._store.writing() as connection:
                enrichments.note_tool(
                    connection, kind, Tool(enrichments.tool(connection, kind).id, str(error))
                )

    def _give_up(self, kind: str) -> None:
        self._steps = {task: step for task, step in self._steps.items() if _KINDS[task] != kind}
        self._queue.free_abandoned()

    def _embed(self, task: Task, model: Model, model_id: str, threads: Executor) -> bool:
        if not (digests := self._queue.claim(task, _BATCH[task])):
            return False
        self._begin(task)
        count_waiting = partial(enrichments.waiting, task=task)
        self._count(task, 0, count_waiting)
        embedded = embed(self._store, model, threads, task, digests)
        with self._store.writing() as connection:
            if is_current := vectors.model_id(connection) == model_id:
                embedded.save(connection)
                self._queue.finish(connection, task)
        if not is_current:  # another worker has newer settings
            self._give_up(vectors.KIND)
            return False
        self._done = self._done._replace(passages=self._done.passages + embedded.passage_count)
        self._count(task, len(digests), count_waiting)
        return True

    def _read_scans(self, reader: ScanReader, tesseract: Tesseract) -> bool:
        def count_waiting(connection: Connection) -> int:
            return sum(each.pages for each in scans.waiting(connection, tesseract.ids))

        if not (claimed := reader.claim(tesseract)):
            # Indexing their text puts the files into the quick stage again.
            self._index_if(has_unindexed := _has_unindexed_scans(self._store))
            return has_unindexed
        self._begin(Task.SCANS)
        self._count(Task.SCANS, 0, count_waiting)
        self._count(Task.SCANS, reader.read(claimed, tesseract), count_waiting)
        self._done = self._done._replace(scans=reader.recognized)
        return True

    def _begin(self, task: Task) -> None:
        self._index_if(self._last_task is Task.QUICK and task is not Task.QUICK)
        self._last_task = task

    def _index_if(self, is_due: bool) -> None:
        if is_due or time.monotonic() - self._indexed_at > _INDEXING_SECONDS:
            # Under those of its start, it would undo a rebuild for other fields, or write to an abandoned index.
            with suppress(ScavoError):
                self._settings = load_settings(self._store.home)
            update_vectors(self._store, self._settings)
            self._indexed_at = time.monotonic()

    def _count(self, task: Task, done: int, count_waiting: Callable[[Connection], int]) -> None:
        """Counting a long queue takes time, so between counts it goes by what this worker has done."""
        self._waiting[task] -= done
        if self._waiting[task] <= 0 or time.monotonic() - self._counted_at > _COUNTING_SECONDS:
            with self._store.reading() as connection:
                self._waiting[task] = count_waiting(connection)
            self._counted_at = time.monotonic()
        self._progress.waiting(task, self._waiting[task])
