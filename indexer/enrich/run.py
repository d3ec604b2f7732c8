"""Does the background work that waits, stage by stage, and hands its results to the index as it goes."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from indexer.config.settings import Settings, load_settings
from indexer.embedding.models import Model, model_folder
from indexer.engines.registry import open_index
from indexer.enrich.model_choice import use_model, wanted_model
from indexer.enrich.queue import Progress, WorkQueue, work_queue
from indexer.enrich.vectors import embed
from indexer.errors import ScavoError
from indexer.indexing.update import update_vectors
from indexer.processes.pool import cores
from indexer.store import enrichments, outbox, vectors
from indexer.store.database import Store
from indexer.store.enrichments import Task, Tool
from indexer.store.outbox import Change

_BATCH = {Task.QUICK: 100, Task.FULL: 16}
"""Documents in one transaction: a few seconds' work, which is what a kill loses."""
_INDEXING_SECONDS = 30
_COUNTING_SECONDS = 10


def has_work(store: Store, settings: Settings) -> bool:
    """Whether `enrich` has anything to do on this node."""
    if (name := wanted_model(store, settings)) is None:
        return False
    indexed_model = open_index(store.home, settings).model
    with store.reading() as connection:
        return (
            {vectors.model_id(connection), indexed_model} != {name.id}
            or not model_folder(store.home, name.id).exists()
            or bool(enrichments.tool(connection, vectors.KIND).problem)
            or any(enrichments.waiting(connection, task) for task in Task)
            or bool(outbox.pending(connection, Change.VECTORS, enough=1).rows)
        )


def enrich(store: Store, settings: Settings, progress: Progress, quick: bool = False) -> int:
    """Returns the number of passages that it embedded. A failure is noted in the store, for `status` to tell."""
    if not has_work(store, settings) or (name := wanted_model(store, settings)) is None:
        return 0
    try:
        model = use_model(store, name, progress.say)
        with work_queue(store) as queue:
            count = _Run(store, settings, queue, progress).embed(model, name.id, quick)
    except ScavoError as error:
        with store.writing() as connection:
            enrichments.note_tool(connection, vectors.KIND, Tool(vectors.model_id(connection), str(error)))
        raise
    return count


class _Run:
    def __init__(self, store: Store, settings: Settings, queue: WorkQueue, progress: Progress) -> None:
        self._store, self._settings, self._queue, self._progress = store, settings, queue, progress
        self._indexed_at = time.monotonic()
        self._waiting: Counter[Task] = Counter()
        self._counted_at = 0.0

    def embed(self, model: Model, model_id: str, quick: bool) -> int:
        """A page that a crawl adds meanwhile gets its quick stage before the full one goes on."""
        count, last_task = 0, None
        threads = ThreadPoolExecutor(cores())
        try:
            while claimed := self._claim([Task.QUICK] if quick else [Task.QUICK, Task.FULL]):
                task, digests = claimed
                self._index_if(last_task is Task.QUICK and task is Task.FULL)
                self._count(task, 0)
                embedded, last_task = embed(self._store, model, threads, task, digests), task
                with self._store.writing() as connection:
                    if vectors.model_id(connection) != model_id:  # another worker has newer settings
                        break
                    embedded.save(connection)
                    self._queue.finish(connection, task)
                count += embedded.passage_count
                self._count(task, len(digests))
        finally:
            threads.shutdown(cancel_futures=True)
        self._index_if(True)
        return count

    def _claim(self, tasks: list[Task]) -> tuple[Task, list[int]] | None:
        return next(((task, keys) for task in tasks if (keys := self._queue.claim(task, _BATCH[task]))), None)

    def _index_if(self, is_due: bool) -> None:
        if is_due or time.monotonic() - self._indexed_at > _INDEXING_SECONDS:
            # Under those of its start, it would undo a rebuild for other fields, or write to an abandoned index.
            with suppress(ScavoError):
                self._settings = load_settings(self._store.home)
            update_vectors(self._store, self._settings)
            self._indexed_at = time.monotonic()

    def _count(self, task: Task, done: int) -> None:
        """Counting a long queue takes time, so between counts it goes by what this worker has done."""
        self._waiting[task] -= done
        if self._waiting[task] <= 0 or time.monotonic() - self._counted_at > _COUNTING_SECONDS:
            with self._store.reading() as connection:
                self._waiting[task] = enrichments.waiting(connection, task)
            self._counted_at = time.monotonic()
        self._progress.waiting(task, self._waiting[task])
