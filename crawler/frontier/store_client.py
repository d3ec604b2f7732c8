"""The store as the crawler's components use it: reads wait for a store that is away, and writes do not."""

from collections.abc import Callable
from functools import cached_property
from typing import Concatenate, ParamSpec, TypeVar

from crawler.items import VisitItem
from crawler.retry import AT_START, UNDER_WAY, ServerRetry
from indexer.config.home import Home
from indexer.model.similarity import PageText
from indexer.model.visit import FrontierEntry
from indexer.store import pages
from indexer.store.database import Connection, Store

P = ParamSpec("P")
T = TypeVar("T")


class StoreClient:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.retry = ServerRetry(UNDER_WAY)

    @cached_property
    def store(self) -> Store:
        return ServerRetry(AT_START).keep_trying(lambda: Store(self._home))

    def read(self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def run_query() -> T:
            with self.store.reading() as connection:
                return query(connection, *args, **kwargs)

        return self.retry.keep_trying(run_query)

    def write(self, work: Callable[[Connection], T]) -> T:
        """Runs a transaction. Raises `UnavailableError` while the store is away, for the caller to try later."""
        return self.retry.try_once(lambda: self.store.alongside(work))

    def stored_text(self, entry: FrontierEntry) -> PageText:
        return PageText.of(self.read(pages.content, entry.id))

    def page_text(self, item: VisitItem) -> PageText:
        """What the visited page says. For one that has not changed, that comes from the store."""
        return PageText.of(item.visit.copy.content) if item.visit.copy else self.stored_text(item.entry)
