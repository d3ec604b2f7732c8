"""The one item of a crawl: a visit, and where the crawl goes from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from crawler.discovery.sitemaps import SitemapEntry
from indexer.model.visit import FrontierEntry, Link, Outcome, StoredPage, Via, Visit
from indexer.store.reports import Trap


@dataclass(slots=True)
class VisitItem:
    entry: FrontierEntry
    visit: Visit
    stored: StoredPage | None = None
    listed: list[SitemapEntry] | None = None
    """What the response lists, if it is a sitemap or a feed."""
    is_past_a_limit: bool = False
    """Whether the download took too long or was too large."""
    is_passed_over: bool = False
    """Whether the URL was not asked for after all, as one of too many filtered lists. It gets no row."""
    # The spider middlewares fill in the rest.
    links: Sequence[Link] = ()
    """Those of the page, which may be the stored ones."""
    next_entries: list[FrontierEntry] = field(default_factory=list)
    skip_reasons: dict[int, str] = field(default_factory=dict)
    """Why a link is not followed, by the id of its target."""
    traps: tuple[Trap, ...] = ()
    covers: str | None = None
    """For a start page: the root that the crawl has set out to cover."""
    moved_from: tuple[str, ...] = ()
    """The roots that redirect to that one for good. The crawl covers them too, so that their old copies go."""

    @property
    def is_wrong_scheme(self) -> bool:
        """Whether this is a start that was typed without its scheme, and gave no answer over https."""
        return self.entry.via is Via.GUESS and self.visit.redirect is not None and self.visit.status is None

    @property
    def is_failed_guess(self) -> bool:
        """Whether a guessed URL gave nothing, which is no fault: https, a folder above a page, /sitemap.xml."""
        entry, outcome = self.entry, self.visit.outcome
        if entry.via is Via.SITEMAP and self.listed is None:
            exists = self.visit.status == 200 or self.is_past_a_limit or self.stored is not None
            is_broken = outcome is Outcome.FAILED and exists
            return outcome is Outcome.REDIRECT or (entry.url.endswith("/sitemap.xml") and not is_broken)
        is_guess = entry.via is Via.PARENT or self.is_wrong_scheme
        return is_guess and outcome not in (Outcome.KEPT, Outcome.UNCHANGED)

    def skip(self, entries: list[FrontierEntry], reason: str) -> None:
        skipped = dict.fromkeys((entry.id for entry in entries), reason)
        self.skip_reasons |= skipped
        self.next_entries = [entry for entry in self.next_entries if entry.id not in skipped]
