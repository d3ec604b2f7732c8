"""Lets the crawl's strategy order, add to and thin out the entries that each page leads to."""

from crawler.discovery.url_filters import UrlFilters
from crawler.frontier.store_client import StoreClient
from crawler.items import VisitItem
from crawler.middlewares.base import VisitMiddleware
from crawler.strategies.breadth import Breadth
from indexer.model.visit import Via


class StrategyMiddleware(VisitMiddleware):
    def __init__(self, strategy: Breadth, filters: UrlFilters, store: StoreClient) -> None:
        self._strategy, self._filters, self._store = strategy, filters, store

    def process_visit(self, item: VisitItem) -> None:
        self._strategy.steer(item, lambda: self._store.page_text(item))
        added = [entry for entry in item.next_entries if entry.via is Via.PARENT and not entry.redirect_chain]
        for entry in added:
            if refusal := self._filters.refusal(entry.url, entry.root):
                item.skip([entry], refusal)
