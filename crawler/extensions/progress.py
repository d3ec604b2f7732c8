"""Shows a crawl's progress on a terminal, ends it with a summary, and decides its exit status."""

import logging
import sys
import time
from collections import Counter
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import replace
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.logformatter import LogFormatter, LogFormatterResult

from crawler.items import VisitItem
from crawler.pipelines import SEARCHABLE
from crawler.spiders.base import spider_of
from indexer.errors import ScavoError
from indexer.model.visit import Outcome, Visit

if TYPE_CHECKING:
    from indexer.cli.meter import Meter

_LABELS = {
    Outcome.NOINDEX: "asked not to be indexed",
    Outcome.BLOCKED: "disallowed by robots.txt",
    Outcome.SKIPPED: "skipped",
    Outcome.OFF_TOPIC: "off the topic",
    Outcome.KEPT: "not read, or only in part",
    Outcome.GONE: "not found",
    Outcome.DENIED: "denied access",
    Outcome.FAILED: "failed",
}
_EXAMPLES = 3
_WRONG = (Outcome.FAILED, Outcome.GONE, Outcome.DENIED)


class BriefLogFormatter(LogFormatter):
    """Scrapy's own would print each page's whole text, and makes two records a page even when none is shown."""

    is_verbose = True

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        formatter = cls()
        formatter.is_verbose = crawler.settings["LOG_LEVEL"] in ("DEBUG", logging.DEBUG)
        if not formatter.is_verbose:  # they warn of each oversized answer, which the summary names anyway
            for name in ("core.downloader.handlers.http11", "downloadermiddlewares.httpcompression"):
                logging.getLogger(f"scrapy.{name}").addFilter(lambda record: record.levelno > logging.WARNING)
        return formatter

    def crawled(self, *arguments: Any) -> LogFormatterResult | None:  # type: ignore[override]
        return super().crawled(*arguments) if self.is_verbose else None

    def scraped(self, item: Any, *_: Any, **__: Any) -> LogFormatterResult | None:  # type: ignore[override]
        if not self.is_verbose:
            return None
        return {
            "level": logging.DEBUG,
            "msg": "%s: %s %s",
            "args": (item.lead.url, item.visit.outcome, item.visit.reason),
        }

    def item_error(self, item: Any, *_: Any, **__: Any) -> LogFormatterResult:
        return {"level": logging.ERROR, "msg": "Error processing %s", "args": (item.lead.url,)}


class ProgressReporter:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._spider = crawler, spider_of(crawler)
        self._started = time.monotonic()
        self._meter: Meter | None = None
        self._seen: Counter[Outcome] = Counter()
        self._unread = 0
        """Documents that are found by their names alone, or by a part of their text."""
        self._examples: list[Visit] = []
        self._last_start: Visit | None = None
        self._found = 1
        self._traps: set[str] = set()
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
        lead, visit = item.lead, item.visit
        self._found += len(item.leads)
        self._traps.update(trap.pattern for trap in item.traps)
        if lead.is_start:
            self._last_start = visit
        if item.is_idle_guess:
            self._found -= 1
        else:
            self._seen[visit.outcome] += 1
            if visit.outcome in _WRONG and self._seen[visit.outcome] <= _EXAMPLES:
                self._examples.append(visit)
            elif visit.outcome is Outcome.KEPT and visit.reason:
                self._unread += 1
                self._examples += [visit] * (self._unread <= _EXAMPLES)
        if self._meter is not None:
            done, found = self._seen.total(), max(self._found, self._spider.job.counts.total() - 1)
            self._meter.show(done, max(done, min(found, self._spider.options.max_pages or found)), visit.url)

    def _closed(self) -> None:
        if self._meter is not None:
            self._meter.stop()
        failure = self._spider.failure
        if failure is None:
            problem = self._problem()
        else:
            problem = (
                str(failure) if isinstance(failure, ScavoError) else f"{type(failure).__name__}: {failure}"
            )
        shows_summary = (
            failure is None and (self._seen.total() > 1 or not problem) and not self._spider.options.queue
        )
        lines = [*(self._summary() if shows_summary else []), *self._spider.remarks]
        if problem:
            self._crawler.stats.set_value("finish_reason_error", True)
            lines.append(f"Error: {problem}")
        report = "\n".join(lines)
        print(report, file=sys.stderr)
        if self._crawler.settings["LOG_FILE"]:  # under scrapyd, the log is all that the operator sees
            self._spider.logger.log(logging.ERROR if problem else logging.WARNING, report)

    def _problem(self) -> str:
        from indexer.admin.crawls import hold_problem

        spider, crawl = self._spider, self._spider.job.ended
        if crawl is None:
            return "" if spider.job.out_of_time else "The crawl was interrupted. The same command resumes it."
        if crawl.holds:
            return hold_problem(crawl)
        if spider.logins.problem:
            return f"The credentials were not accepted. {spider.logins.problem}."
        has_pages = spider.job.counts[Outcome.KEPT] or spider.job.counts[Outcome.UNCHANGED]
        failed = next((visit for visit in self._examples if visit.outcome is Outcome.FAILED), None)
        if crawl.state == "failed" and (has_pages or not spider.names_hosts or crawl.failed > 2):
            example = f" {failed.url}: {failed.reason}." if failed else ""
            return (
                f"The crawl failed: {crawl.failed:,} URLs gave no page. Their last good copies stay.{example}"
            )
        if has_pages or not spider.names_hosts or spider.options.queue:
            return ""
        visit = self._last_start
        if visit is not None and visit.outcome is Outcome.REDIRECT:
            visit = failed or replace(visit, reason="it redirects in a circle")
        return "No page was indexed." + (f" {visit.url}: {visit.reason}." if visit and visit.reason else "")

    def _troubles(self) -> list[str]:
        counts, crawl, lines = {**self._seen, Outcome.KEPT: self._unread}, self._spider.job.ended, []
        for outcome, label in _LABELS.items():
            if counts.get(outcome):
                lines.append(f"  {counts[outcome]:,} {label}")
                lines += [f"    {v.url}: {v.reason}" for v in self._examples if v.outcome is outcome]
        others = crawl.failed - self._seen[Outcome.FAILED] if crawl else 0
        if others > 0:
            lines.append(f"  {others:,} failed in another process of this crawl")
        if others > 0 or max(self._unread, self._seen[Outcome.FAILED]) > _EXAMPLES:
            lines.append("  `scavo report failures` lists them all.")
        return lines

    def _summary(self) -> list[str]:
        from indexer.admin.crawls import summary_lines

        seen, job, seconds = self._seen, self._spider.job, time.monotonic() - self._started
        count = seen[Outcome.KEPT] + seen[Outcome.UNCHANGED]
        lines = [f"Took up crawl {job.run.id}, which had begun earlier."] * job.joined
        if not (seen or self._spider.names_hosts):
            return ["Nothing is due."]
        verb = "Found" if self._spider.options.explore else "Fetched"
        lines.append(f"{verb} {count:,} page{'s' * (count != 1)} in {seconds:.1f} s.")
        lines += summary_lines(job.ended) if job.ended else []
        lines += self._troubles()
        lines += [f"  a trap, left unfinished: {pattern}" for pattern in sorted(self._traps)[:_EXAMPLES]]
        if job.ended and job.counts["queued"]:
            lines.append(
                f"  {job.counts['queued']:,} left for want of {'max_time' if job.out_of_time else 'max_pages'}"
            )
        if (searchable := self._crawler.stats.get_value(SEARCHABLE)) is not None:
            lines.append(f"Searchable in {self._spider.home.path}: {searchable:,}.")
        return lines
