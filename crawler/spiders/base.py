"""What all spiders share. A spider plans the crawl; `crawler.fetch` makes its requests and reads its responses."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from scrapy import Spider

from crawler.addon import CrawlConfig
from crawler.discovery.url_filters import UrlFilters
from crawler.frontier.session import CrawlPlan
from crawler.frontier.store_client import StoreClient
from crawler.items import VisitItem
from crawler.options import Options
from crawler.strategies import strategy_for
from indexer.extract.pool import ExtractorPool
from indexer.indexing.background import Indexing
from indexer.model.visit import FrontierEntry, Via
from indexer.store.database import Connection
from indexer.urls.identity import folder_of, page_id

_MAX_REMARKS = 10


class ScavoSpider(Spider):
    """It has no `start_urls`: its starts go into the frontier, like all other URLs."""

    spans_hosts = True
    names_hosts = True

    def __init__(
        self, _config: CrawlConfig, _workers: tuple[ExtractorPool, Indexing], **arguments: Any
    ) -> None:
        super().__init__()  # given the arguments, Scrapy would set `start` over the method of that name
        self.config, self.workers = _config, _workers  # from `crawler.commands.crawl`
        self.options = self.read_options(arguments)
        self.filters = UrlFilters(self.options, self.config)
        self.store = StoreClient(self.config.home)
        self.plan = CrawlPlan(
            spider_name=self.name,
            job_name=str(arguments.get("_job", "")),
            options=self.options,
            strategy=strategy_for(self.options),
            starts=self._allowed_starts,
            spans_hosts=self.spans_hosts,
            names_hosts=self.names_hosts,
            remarks=[],
        )
        self._passed_over = 0

    def read_options(self, arguments: Mapping[str, object]) -> Options:
        return self.with_defaults(Options.read(self.name, arguments))

    def with_defaults(self, options: Options) -> Options:
        return options

    def starts(self, connection: Connection) -> Iterable[FrontierEntry]:
        raise NotImplementedError

    def choose(self, item: VisitItem, entries: list[FrontierEntry]) -> list[FrontierEntry]:
        """Picks which of a page's links, or of a sitemap's URLs, are followed."""
        return entries

    def _allowed_starts(self, connection: Connection) -> Iterator[FrontierEntry]:
        for entry in self.starts(connection):
            if not (refusal := self.filters.by_exclusion(entry.url)):
                yield entry
            elif entry.is_start:
                self.pass_over(f"{entry.url}: {refusal}.")

    def start_at(self, url: str, guessed: bool, root: str | None = None) -> FrontierEntry:
        root = self.plan.strategy.root(url, folder_of(url) if root is None else root)
        return FrontierEntry(page_id(url), url, root, via=Via.GUESS if guessed else Via.START)

    def pass_over(self, what: str) -> None:
        """Tells the operator of a start that is not used."""
        self._passed_over += 1
        if self._passed_over <= _MAX_REMARKS:
            self.plan.remarks.append(f"Passed over {what}")
        else:
            self.plan.remarks[_MAX_REMARKS:] = [f"Passed over {self._passed_over - _MAX_REMARKS:,} more."]
