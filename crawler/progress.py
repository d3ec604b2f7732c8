"""Shows a crawl's progress on a terminal, ends it with a summary, and decides its exit status."""

import logging
import sys
import time
from collections import Counter
from typing import TYPE_CHECKING, Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.logformatter import LogFormatter, LogFormatterResult

from crawler.items import VisitItem
from crawler.pipelines import SEARCHABLE
from crawler.spiders.base import spider_of
from indexer.errors import ScavoError
from indexer.visits import Outcome, Visit

if TYPE_CHECKING:
    from indexer.cli.meter import Meter

_LABELS = {
    Outcome.NOINDEX: "asked not to be indexed",
    Outcome.BLOCKED: "disallowed by robots.txt",
    Outcome.SKIPPED: "skipped",
    Outcome.GONE: "not found",
    Outcome.FAILED: "failed",
}
_EXAMPLES = 3


class BriefLogFormatter(LogFormatter):
    """Scrapy's own would print each page's whole text."""

    def scraped(self, item: Any, *_: Any, **__: Any) -> LogFormatterResult:
        return {
            "level": logging.DEBUG,
            "msg": "%s: %s %s",
            "args": (item.lead.url, item.visit.outcome, item.visit.reason),
        }

    def item_error(self, item: Any, *_: Any, **__: Any) -> LogFormatterResult:
        return {"level": logging.ERROR, "msg": "Error processing %s", "args": (item.lead.url,)}


class Progress:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._spider = crawler, spider_of(crawler)
        self._started = time.monotonic()
        self._meter: Meter | None = None
        self._seen: Counter[Outcome] = Counter()
        self._examples: list[Visit] = []
        self._last_start: Visit | None = None
        self._found = 1
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._visited, signals.item_scraped)
        crawler.signals.connect(self._closed, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _opened(self) -> None:
        if sys.stderr.isatty():
            from indexer.cli.meter import Meter

            self._meter = Meter("Crawling")

    def _visited(self, item: VisitItem) -> None:
        visit = item.visit
        self._found += len(item.leads)
        if item.lead.depth == 0:
            self._last_start = visit
            if item.leads and visit.outcome is Outcome.FAILED:  # https was only a guess, and http comes next
                return
        self._seen[visit.outcome] += 1
        if visit.outcome in (Outcome.FAILED, Outcome.GONE) and self._seen[visit.outcome] <= _EXAMPLES:
            self._examples.append(visit)
        if self._meter is not None:
            self._meter.show(
                self._seen.total(), min(self._found, self._spider.options.max_pages or self._found), visit.url
            )

    def _closed(self) -> None:
        if self._meter is not None:
            self._meter.stop()
        stats, failure = self._crawler.stats, self._spider.failure
        if failure is not None:
            problem = (
                str(failure) if isinstance(failure, ScavoError) else f"{type(failure).__name__}: {failure}"
            )
        elif self._spider.job.has_work():
            problem = "The crawl was interrupted. The same command resumes it."
        else:
            problem = self._why_nothing()
        lines = self._summary() if self._seen[Outcome.KEPT] or not problem else []
        if problem:
            stats.set_value("finish_reason_error", True)
            lines.append(f"Error: {problem}")
        report = "\n".join(lines)
        print(report, file=sys.stderr)
        if self._crawler.settings["LOG_FILE"]:  # under scrapyd, the log is all that the operator sees
            self._spider.logger.log(logging.ERROR if problem else logging.WARNING, report)

    def _why_nothing(self) -> str:
        if self._spider.job.counts[Outcome.KEPT]:
            return ""
        visit = self._last_start
        if visit is None:
            return "No page was indexed."
        reason = "it redirects in a circle" if visit.outcome is Outcome.REDIRECT else visit.reason
        return f"No page was indexed. {visit.url}: {reason}."

    def _summary(self) -> list[str]:
        seen, seconds = self._seen, time.monotonic() - self._started
        lines = [f"Fetched {seen[Outcome.KEPT]:,} page{'s' * (seen[Outcome.KEPT] != 1)} in {seconds:.1f} s."]
        for outcome, label in _LABELS.items():
            if seen[outcome]:
                lines.append(f"  {seen[outcome]:,} {label}")
                lines += [f"    {v.url}: {v.reason}" for v in self._examples if v.outcome is outcome]
        if (
            self._spider.options.max_pages
            and self._spider.failure is None
            and self._spider.job.counts["queued"]
        ):
            lines.append(f"  {self._spider.job.counts['queued']:,} left for want of max_pages")
        if (searchable := self._crawler.stats.get_value(SEARCHABLE)) is not None:
            lines.append(f"Searchable in {self._spider.home.path}: {searchable:,}.")
        return lines
