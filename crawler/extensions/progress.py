"""Shows a crawl's progress on a terminal."""

from crawler.frontier.session import CrawlSession
from crawler.items import VisitItem
from indexer.cli.meter import Meter


class ProgressBar:
    def __init__(self, session: CrawlSession) -> None:
        self._session = session
        self._meter = Meter("Crawling")
        self._done, self._found = 0, 1

    def advance(self, item: VisitItem) -> None:
        self._found += len(item.next_entries)
        if item.is_failed_guess:
            self._found -= 1
        else:
            self._done += 1
        found = max(self._found, self._session.counts.total() - 1)
        total = min(found, self._session.plan.options.max_pages or found)
        self._meter.show(self._done, max(self._done, total), item.visit.url)

    def stop(self) -> None:
        self._meter.stop()
