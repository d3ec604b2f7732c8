"""Keeps a crawl open after its last page, to make thumbnails of its pages' images.

The pages are judged and indexed first. So no image delays a page, and the site's logo is known and not fetched.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace
from scrapy.exceptions import DontCloseSpider

from crawler.control import CrawlControl, PostponedError
from crawler.fetch.images import ImageFetcher
from crawler.frontier.session import CrawlSession
from crawler.frontier.store_client import StoreClient
from crawler.items import VisitItem
from crawler.pipelines import IndexPipeline, StorePipeline
from indexer.errors import UnavailableError
from indexer.lifecycle.images import due_images, save_image, summary_lines
from indexer.store import thumbnails

MIN_SECONDS = 600
"""Images get as much time as the pages took, and at least this much."""
_AT_ONCE = 8


class Thumbnails:
    def __init__(
        self,
        session: CrawlSession,
        store: StoreClient,
        fetcher: ImageFetcher,
        pipelines: tuple[StorePipeline, IndexPipeline],
        control: CrawlControl,
    ) -> None:
        self._session, self._store, self._fetcher, self._control = session, store, fetcher, control
        self._store_pipeline, self._index_pipeline = pipelines
        self._began = time.monotonic()
        self._has_visited = self._has_seen_image = False
        self._task: asyncio.Task[None] | None = None
        self._due: deque[int] = deque()
        self._made = self._unusable = 0

    def note(self, item: VisitItem) -> None:
        """A changed page is not in the store until its crawl has been judged."""
        self._has_visited = True
        self._has_seen_image |= bool(item.visit.copy and item.visit.copy.image_id)

    def keep_open(self) -> None:
        """Runs whenever Scrapy has nothing left to fetch. A ping's images are left to a run of their own."""
        plan = self._session.plan
        if self._task is None and plan.images:
            self._task = asyncio.create_task(self._run(partial(self._make_all, plan.images, math.inf)))
        elif self._task is None and self._has_visited and not (plan.options.explore or plan.is_ping):
            self._task = asyncio.create_task(self._run(self._finish_crawl))
        if self._task and not self._task.done():
            raise DontCloseSpider

    def close(self) -> None:
        if self._task is not None:
            self._task.cancel()
        self._session.plan.remarks.extend(summary_lines(self._made, self._unusable, len(self._due)))

    async def _run(self, work: Callable[[], Awaitable[None]]) -> None:
        try:
            with suppress(UnavailableError):  # closing the crawl waits for the server, and reports it
                await work()
        except Exception as error:
            self._control.fail(error)
        else:
            self._control.wake()

    async def _finish_crawl(self) -> None:
        session = self._session
        if not self._may_go_on():
            return
        if not (self._has_seen_image or self._store.read(thumbnails.reached_any, session.run.id)):
            return
        await self._store_pipeline.end_crawl()
        if session.ended is None:
            return
        await self._index_pipeline.catch_up()
        due = self._store.read(due_images, session.run.id, session.plan.refetches_all)
        await self._make_all(due, max(MIN_SECONDS, time.monotonic() - self._began))

    async def _make_all(self, keys: list[int], seconds: float) -> None:
        self._due.extend(keys)
        deadline = time.monotonic() + seconds
        await asyncio.gather(*(self._work_until(deadline) for _ in range(_AT_ONCE)))

    def _may_go_on(self) -> bool:
        return self._control.is_running and not (self._control.failure or self._session.budget.is_out_of_time)

    async def _work_until(self, deadline: float) -> None:
        while self._due and self._may_go_on() and time.monotonic() < deadline:
            key = self._due.popleft()
            try:
                await self._make(key)
            except (PostponedError, UnavailableError):
                self._due.append(key)
                return

    async def _make(self, key: int) -> None:
        image = self._store.write(partial(thumbnails.claim, key=key, crawl_id=self._session.run.id))
        if image is None:
            return
        plan = self._session.plan
        if plan.refetches_all and not plan.is_ping:
            image = replace(image, last_address=None)
        answer = await self._fetcher.fetch(image)
        self._store.write(partial(save_image, image=image, answer=answer, is_awaited=plan.is_ping))
        self._made += bool(answer.thumbnail)
        self._unusable += bool(answer.problem)
        self._index_pipeline.note_change()
        await asyncio.sleep(0)  # a refusal waits for nothing, and thousands in a row would stall the loop
