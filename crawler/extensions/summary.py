"""Reports on a crawl: a brief log, a summary at its end, and its exit status."""

import logging
import sys
import time
from collections import Counter
from typing import Any, Self

from msgspec.structs import replace
from scrapy.crawler import Crawler
from scrapy.logformatter import LogFormatter, LogFormatterResult

from crawler.control import CrawlControl
from crawler.fetch.login import Logins
from crawler.fetch.rendering.renderer import Renderer
from crawler.frontier.session import CrawlSession
from crawler.items import VisitItem
from crawler.pipelines import SEARCHABLE
from indexer.admin.crawls import summary_lines
from indexer.admin.wording import counted
from indexer.config.home import Home
from indexer.errors import ScavoError
from indexer.lifecycle.holds import hold_problem
from indexer.model.visit import Outcome, Visit

_LABELS = {
    Outcome.NOINDEX: "asked not to be indexed",
    Outcome.BLOCKED: "disallowed by robots.txt",
    Outcome.SKIPPED: "skipped",
    Outcome.OFF_TOPIC: "off the topic",
    Outcome.KEPT: "not read, or only in part",
    Outcome.GONE: "not found",
    Outcome.DENIED: "denied access",
    Outcome.CLOSED: "not open to the public",
    Outcome.FAILED: "failed",
}
_EXAMPLES = 3
_REPORTED = (Outcome.KEPT, Outcome.FAILED, Outcome.CLOSED)
"""What `scavo report failures` lists."""
_WITH_EXAMPLES = (Outcome.KEPT, Outcome.FAILED, Outcome.GONE, Outcome.DENIED, Outcome.CLOSED)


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
            "args": (item.entry.url, item.visit.outcome, item.visit.reason),
        }

    def item_error(self, item: Any, *_: Any, **__: Any) -> LogFormatterResult:
        return {"level": logging.ERROR, "msg": "Error processing %s", "args": (item.entry.url,)}


class CrawlSummary:
    def __init__(
        self,
        session: CrawlSession,
        logins: Logins,
        renderer: Renderer,
        control: CrawlControl,
        crawler: Crawler,
        home: Home,
    ) -> None:
        self._session, self._plan = session, session.plan
        self._logins, self._control, self._home = logins, control, home
        self._renderer, self._rendered = renderer, 0
        self._stats, self._log_file = crawler.stats, crawler.settings["LOG_FILE"]
        self._started = time.monotonic()
        self._seen: Counter[Outcome] = Counter()
        self._troubles: Counter[Outcome] = Counter()
        """Like `_seen`, but a kept page counts only if it is found by its name alone, or by a part of its text."""
        self._examples: list[Visit] = []
        self._last_start: Visit | None = None
        self._traps: set[str] = set()
        self._passed_over: Counter[str] = Counter()

    def count(self, item: VisitItem) -> None:
        visit = item.visit
        if item.is_passed_over:
            self._passed_over[item.entry.url.partition("?")[0]] += 1
            return
        self._traps.update(trap.pattern for trap in item.traps)
        if item.entry.is_start:
            self._last_start = visit
        if item.is_failed_guess:
            return
        self._seen[visit.outcome] += 1
        self._rendered += visit.hints.is_rendered
        if visit.outcome is not Outcome.KEPT or visit.reason:
            self._troubles[visit.outcome] += 1
            if visit.outcome in _WITH_EXAMPLES and self._troubles[visit.outcome] <= _EXAMPLES:
                self._examples.append(visit)

    def report(self) -> None:
        failure, lines = self._control.failure, []
        if failure is None and self._plan.is_ping:  # it writes to the server's log
            problem = hold_problem(self._session.ended) if self._session.ended else ""
            if not problem:
                return
        elif failure is None:
            problem = self._problem()
            if (self._seen.total() > 1 or not problem) and not self._plan.options.queue:
                lines = self._summary_lines()
        elif isinstance(failure, ScavoError):
            problem = str(failure)
        else:
            problem = f"{type(failure).__name__}: {failure}"
        lines += self._plan.remarks
        if problem:
            self._stats.set_value("finish_reason_error", True)
            lines.append(f"Error: {problem}")
        report = "\n".join(lines)
        print(report, file=sys.stderr)
        if self._log_file:  # under scrapyd, the log is all that the operator sees
            logging.getLogger(self._plan.spider_name).log(
                logging.ERROR if problem else logging.WARNING, report
            )

    def _problem(self) -> str:
        """Why the crawl counts as failed, if it does."""
        session, plan, crawl = self._session, self._plan, self._session.ended
        if crawl is None:
            interrupted = "The crawl was interrupted. The same command resumes it."
            return "" if session.budget.is_out_of_time else interrupted
        refusal = self._logins.problem and f"The credentials were not accepted. {self._logins.problem}."
        if crawl.holds or refusal:
            return "\n".join(filter(None, [hold_problem(crawl), refusal]))
        lacks_pages = plan.names_hosts and not (
            session.counts[Outcome.KEPT] or session.counts[Outcome.UNCHANGED]
        )
        failed = next((visit for visit in self._examples if visit.outcome is Outcome.FAILED), None)
        if crawl.state == "failed" and crawl.closed > crawl.failed:
            return (
                f"Pages that are no longer open to the public: {crawl.closed:,}. "
                "They are hidden, and return when a crawl finds them open again."
            )
        if crawl.state == "failed" and (not lacks_pages or crawl.failed > 2):
            example = f" {failed.url}: {failed.reason}." if failed else ""
            return (
                f"The crawl failed: {crawl.failed:,} URLs gave no page. Their last good copies stay.{example}"
            )
        if not lacks_pages or plan.options.queue:
            return ""
        visit = self._last_start
        if visit is not None and visit.outcome is Outcome.REDIRECT:
            visit = failed or replace(visit, reason="it redirects in a circle")
        return "No page was indexed." + (f" {visit.url}: {visit.reason}." if visit and visit.reason else "")

    def _trouble_lines(self) -> list[str]:
        """The counts are those of the whole crawl. The examples are this process's own."""
        lines = []
        has_more = False
        for outcome, label in _LABELS.items():
            own = self._troubles[outcome]
            count = own if outcome is Outcome.KEPT else max(own, self._session.outcomes[outcome])
            if count:
                lines.append(f"  {count:,} {label}")
                lines += [f"    {v.url}: {v.reason}" for v in self._examples if v.outcome is outcome]
            has_more = has_more or (outcome in _REPORTED and count > min(own, _EXAMPLES))
        return [*lines, "  `scavo report failures` lists them all."] if has_more else lines

    def _summary_lines(self) -> list[str]:
        if not (self._seen or self._plan.names_hosts):
            return ["Nothing is due."]
        session, seconds = self._session, time.monotonic() - self._started
        own = self._seen[Outcome.KEPT] + self._seen[Outcome.UNCHANGED]
        whole = max(own, session.outcomes[Outcome.KEPT] + session.outcomes[Outcome.UNCHANGED])
        lines = [f"Took up crawl {session.run.id}, which had begun earlier."] if session.is_resumed else []
        verb = "Found" if self._plan.options.explore else "Fetched"
        share = "" if own == whole else f", {own:,} of them by this process"
        lines.append(f"{verb} {counted(whole, 'page')}{share} in {seconds:.1f} s.")
        lines += summary_lines(session.ended) if session.ended else []
        lines += [f"  {self._rendered:,} rendered with JavaScript"] if self._rendered else []
        lines += self._renderer.summary_lines()
        lines += self._trouble_lines()
        lines += [
            f"  {count:,} combinations of filters not fetched, since others showed nothing new: {path}"
            for path, count in self._passed_over.most_common(_EXAMPLES)
        ]
        lines += [f"  a trap, left unfinished: {pattern}" for pattern in sorted(self._traps)[:_EXAMPLES]]
        if session.ended and session.counts["queued"]:
            limit = "max_time" if session.budget.is_out_of_time else "max_pages"
            lines.append(f"  {session.counts['queued']:,} left for want of {limit}")
        if (searchable := self._stats.get_value(SEARCHABLE)) is not None:
            lines.append(f"Searchable in {self._home.path}: {searchable:,}.")
        return lines
