"""Saves what a crawl's visits found: pages, sitemaps and feeds, traps, and the links that were not followed."""

from crawler.items import VisitItem
from crawler.options import Options
from indexer.lifecycle.removals import move_deletions
from indexer.lifecycle.runs import save_reached
from indexer.model.visit import ANYWHERE, NOWHERE, FrontierEntry, Outcome, Via
from indexer.store import counters, listed_dates, reports, revisits
from indexer.store.counters import CounterKind
from indexer.store.crawl_runs import CrawlRun
from indexer.store.database import Connection
from indexer.store.listed_dates import ListedDate
from indexer.store.revisits import Reach
from indexer.urls.identity import page_id
from indexer.urls.scope import after_move
from indexer.urls.subtrees import host_of


class Recorder:
    def __init__(self, run: CrawlRun, options: Options, is_ping: bool) -> None:
        self._run, self._options, self._is_ping = run, options, is_ping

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
            for old_root in item.moved_from:
                move_deletions(connection, old_root, entry.root)
            if item.is_passed_over:
                skip_reasons[entry.id] = visit.reason
            elif entry.via is Via.SITEMAP or item.listed is not None:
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
        for item in items:
            if item.covers:
                self._save_coverage(connection, item.covers, item.moved_from)
        reports.note_traps(connection, (trap for item in items for trap in item.traps))
        reports.note_skip_reasons(connection, skip_reasons)

    def _reach(self, item: VisitItem) -> Reach:
        entry = item.entry
        is_whole = not (self._options.is_partial or self._options.is_filtered or entry.root == ANYWHERE)
        # A ping's address is asked for again only if it gave a page, or may give one later.
        is_guess = entry.via is Via.PARENT or (self._is_ping and item.visit.outcome is not Outcome.FAILED)
        is_failed_guess = is_guess and item.visit.copy is None
        via = None if entry.via is Via.LINK or is_failed_guess else entry.via
        return Reach(entry.root if is_whole else NOWHERE, via)

    def _save_coverage(self, connection: Connection, root: str, old_roots: tuple[str, ...]) -> None:
        """Notes the roots that the crawl covers. A site that has moved takes its known sitemaps along."""
        counters.add(connection, self._run.id, CounterKind.SWEPT, dict.fromkeys([root, *old_roots], 1))
        counters.add(connection, self._run.id, CounterKind.MOVED, {f"{old} {root}": 1 for old in old_roots})
        for old_root in old_roots:
            for sitemap in revisits.known_sitemaps(connection, old_root):
                url = after_move(sitemap.url, old_root, root)
                revisits.note_sitemap(connection, FrontierEntry(page_id(url), url, root))

    def _save_sitemap(self, connection: Connection, item: VisitItem) -> None:
        """A known sitemap that lists nothing makes every crawl incomplete, until it is gone or has a successor."""
        entry, visit = item.entry, item.visit
        is_known = revisits.is_sitemap(connection, entry)
        if item.listed is not None or visit.outcome is Outcome.GONE:
            for key in entry.redirect_chain:
                revisits.forget_sitemap(connection, entry._replace(id=key))
        if item.listed is not None:
            # A partial crawl's is noted without a root: it is known to have worked, but no refresh reads it.
            revisits.note_sitemap(connection, entry._replace(root=self._reach(item).root or NOWHERE))
            listed_dates.note(connection, _dates_in(item))
        elif visit.outcome is Outcome.GONE or _leads_to_known_sitemap(connection, item):
            revisits.forget_sitemap(connection, entry)
        elif is_known or (self._options.is_filtered and visit.outcome is Outcome.FAILED):
            counters.add(connection, self._run.id, CounterKind.MISSED, {entry.root: 1})


def _dates_in(sitemap: VisitItem) -> dict[int, ListedDate]:
    """Only of pages within the crawl's site. A feed may cite any page on the web, under the date of its own post."""
    home = sitemap.entry.url if sitemap.entry.root in (ANYWHERE, NOWHERE) else sitemap.entry.root
    return {
        page_id(each.url): ListedDate(each.date, each.via is Via.ENTRY)
        for each in sitemap.listed or ()
        if each.date and each.via is not Via.SITEMAP and host_of(each.url) == host_of(home)
    }


def _leads_to_known_sitemap(connection: Connection, item: VisitItem) -> bool:
    is_redirect = item.visit.outcome is Outcome.REDIRECT
    return is_redirect and any(revisits.is_sitemap(connection, target) for target in item.next_entries)


def _is_worth_a_row(sitemap: VisitItem) -> bool:
    """Whether a sitemap is stored among the pages, for the reports: once it has failed, and when it is well again.

    One that redirects to a page leaves that page as it is.
    """
    if sitemap.stored:
        return sitemap.stored.extractor_version is None
    return sitemap.visit.outcome is Outcome.FAILED and not sitemap.is_failed_guess
