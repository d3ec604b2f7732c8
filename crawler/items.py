"""What a spider yields."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from crawler.fetch.responses import is_past_a_limit
from indexer.model.visit import FrontierEntry, Outcome, StoredPage, Via, Visit

if TYPE_CHECKING:
    from crawler.discovery.sitemaps import SitemapEntry
    from indexer.store.reports import Trap


@dataclass(slots=True)
class VisitItem:
    lead: FrontierEntry
    visit: Visit
    known: StoredPage | None = None
    entries: "list[SitemapEntry] | None" = None
    """What the answer lists, if it is a sitemap or a feed."""
    # The spider middlewares fill in the rest.
    leads: list[FrontierEntry] = field(default_factory=list)
    """Where to go from here."""
    stops: dict[int, str] = field(default_factory=dict)
    """Where not, and why."""
    traps: "tuple[Trap, ...]" = ()
    covers: tuple[str, ...] = ()
    """For a start page: the roots that the crawl has set out to cover."""

    @property
    def is_wrong_guess(self) -> bool:
        """A start that was typed without its scheme, and gave no answer over https."""
        return self.lead.via is Via.GUESS and self.visit.redirect is not None and self.visit.status is None

    @property
    def is_idle_guess(self) -> bool:
        """Guesses may well be wrong: https before http, a folder above a page, /sitemap.xml."""
        lead, outcome = self.lead, self.visit.outcome
        if lead.via is Via.SITEMAP and self.entries is None:
            is_bad_listing = outcome is Outcome.FAILED and (
                self.visit.status == 200 or is_past_a_limit(self.visit)
            )
            return outcome is Outcome.REDIRECT or (lead.url.endswith("/sitemap.xml") and not is_bad_listing)
        return (lead.via is Via.PARENT or self.is_wrong_guess) and outcome not in (
            Outcome.KEPT,
            Outcome.UNCHANGED,
        )

    def stop(self, leads: list[FrontierEntry], reason: str) -> None:
        stopped = dict.fromkeys((lead.id for lead in leads), reason)
        self.stops |= stopped
        self.leads = [lead for lead in self.leads if lead.id not in stopped]
