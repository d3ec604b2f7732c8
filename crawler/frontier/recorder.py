"""Saves what a crawl's visits found: pages, sitemaps and feeds, traps, and the links that were not followed."""

from crawler.items import VisitItem
from crawler.options import Options
from indexer.model.visit import ANYWHERE, NOWHERE, Outcome, Via
from indexer.store import counters, reports, revisits
from indexer.store.counters import CounterKind
from indexer.store.crawl_runs import CrawlRun, Reach
from indexer.store.database import Connection


class Recorder:
    def __init__(self, run: CrawlRun, options: Options) -> None:
        self._run, self._options = run, options

    def save(self, connection: Connection, items: list[VisitItem]) -> None:
        """Locks the run, but only after the pages, which are most of the work, are saved."""
        reached, listings, start = [], [], None
        stops: dict[int, str] = {}
        for item in items:
            lead, visit = item.lead, item.visit
            stops |= item.stops
            if lead.via is Via.SITEMAP or item.entries is not None:
                listings.append(item)
                if _is_worth_a_row(item):
                    reached.append((lead.id, visit, Reach()))
            elif item.is_wrong_guess:
                reached.append((lead.id, visit, Reach()))  # which `refresh` leaves alone
                if lead.url == self._options.start:
                    start = visit.redirect
            else:
                reached.append((lead.id, visit, self._reach(item)))
        self._run.save_reached(connection, reached)
        self._run.lock(connection)
        if start:
            self._run.note(connection, start=start)
        for item in listings:
            self._save_listing(connection, item)
        counters.add(
            connection, self._run.id, CounterKind.SWEPT, {root: 1 for item in items for root in item.covers}
        )
        reports.note_traps(connection, (trap for item in items for trap in item.traps))
        reports.note_skip_reasons(connection, stops)

    def _reach(self, item: VisitItem) -> Reach:
        lead = item.lead
        is_whole = not (self._options.is_partial or self._options.is_filtered or lead.root == ANYWHERE)
        is_idle_guess = lead.via is Via.PARENT and item.visit.copy is None
        return Reach(
            lead.root if is_whole else NOWHERE, None if lead.via is Via.LINK or is_idle_guess else lead.via
        )

    def _save_listing(self, connection: Connection, item: VisitItem) -> None:
        lead, outcome = item.lead, item.visit.outcome
        if item.entries is not None:
            if self._reach(item).root:
                revisits.note_sitemap(connection, lead)
        elif revisits.is_sitemap(connection, lead) or (
            self._options.is_filtered and outcome is Outcome.FAILED
        ):
            if outcome not in (Outcome.GONE, Outcome.REDIRECT):
                counters.add(connection, self._run.id, CounterKind.MISSED, {lead.root: 1})
            if outcome is not Outcome.FAILED:
                revisits.forget_sitemap(connection, lead)


def _is_worth_a_row(listing: VisitItem) -> bool:
    """A sitemap is among the pages only for the reports: once it has failed, and then to say that it is well.

    One that redirects to a page leaves that page as it is.
    """
    if listing.known:
        return listing.known.recipe is None
    return listing.visit.outcome is Outcome.FAILED and not listing.is_idle_guess
