"""Saves what a crawl's visits found: pages, sitemaps and feeds, traps, and the links that were not followed."""

from crawler.items import VisitItem
from crawler.options import Options
from indexer.lifecycle.runs import save_reached
from indexer.model.visit import ANYWHERE, NOWHERE, Outcome, Via
from indexer.store import counters, reports, revisits
from indexer.store.counters import CounterKind
from indexer.store.crawl_runs import CrawlRun
from indexer.store.database import Connection
from indexer.store.revisits import Reach


class Recorder:
    def __init__(self, run: CrawlRun, options: Options) -> None:
        self._run, self._options = run, options

    def save(self, connection: Connection, items: list[VisitItem]) -> None:
        """Saves the visits and locks the run: only after the pages, which are most of the work."""
        if self._options.explore or not items:
            self._run.lock(connection)
            if items:
                self._run.note(connection, recent=[item.entry.url for item in items[-5:]])
            return
        reached, sitemaps = [], []
        start = None
        skip_reasons: dict[int, str] = {}
        for item in items:
            entry, visit = item.entry, item.visit
            skip_reasons |= item.skip_reasons
            if entry.via is Via.SITEMAP or item.listed is not None:
                sitemaps.append(item)
                if _is_worth_a_row(item):
                    reached.append((entry.id, visit, Reach()))
            elif item.is_wrong_scheme:
                reached.append((entry.id, visit, Reach()))  # which `refresh` leaves alone
                if entry.url == self._options.start:
                    start = visit.redirect
            else:
                reached.append((entry.id, visit, self._reach(item)))
        save_reached(connection, self._run, reached)
        self._run.lock(connection)
        if start:
            self._run.note(connection, start=start)
        for item in sitemaps:
            self._save_sitemap(connection, item)
        covered = {root: 1 for item in items for root in item.covers}
        counters.add(connection, self._run.id, CounterKind.SWEPT, covered)
        reports.note_traps(connection, (trap for item in items for trap in item.traps))
        reports.note_skip_reasons(connection, skip_reasons)

    def _reach(self, item: VisitItem) -> Reach:
        entry = item.entry
        is_whole = not (self._options.is_partial or self._options.is_filtered or entry.root == ANYWHERE)
        is_failed_guess = entry.via is Via.PARENT and item.visit.copy is None
        via = None if entry.via is Via.LINK or is_failed_guess else entry.via
        return Reach(entry.root if is_whole else NOWHERE, via)

    def _save_sitemap(self, connection: Connection, item: VisitItem) -> None:
        entry, outcome = item.entry, item.visit.outcome
        if item.listed is not None:
            if self._reach(item).root:
                revisits.note_sitemap(connection, entry)
        elif revisits.is_sitemap(connection, entry) or (
            self._options.is_filtered and outcome is Outcome.FAILED
        ):
            if outcome not in (Outcome.GONE, Outcome.REDIRECT):
                counters.add(connection, self._run.id, CounterKind.MISSED, {entry.root: 1})
            if outcome is not Outcome.FAILED:
                revisits.forget_sitemap(connection, entry)


def _is_worth_a_row(sitemap: VisitItem) -> bool:
    """Whether a sitemap is stored among the pages, for the reports: once it has failed, and when it is well again.

    One that redirects to a page leaves that page as it is.
    """
    if sitemap.stored:
        return sitemap.stored.extractor_version is None
    return sitemap.visit.outcome is Outcome.FAILED and not sitemap.is_failed_guess
