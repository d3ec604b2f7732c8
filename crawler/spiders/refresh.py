"""`scrapy crawl refresh [-a start=URL]`: the pages that are due, and the new pages that they lead to."""

from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING

from crawler.items import VisitItem
from crawler.spiders import base
from indexer.errors import InputError
from indexer.model.visit import FrontierEntry, Via
from indexer.urls.subtrees import subtrees_of, typed_subtree

if TYPE_CHECKING:
    from indexer.store.database import Connection


class RefreshSpider(base.ScavoSpider):
    name = "refresh"
    names_hosts = False

    def starts(self, connection: "Connection") -> Iterable[FrontierEntry]:
        from indexer.store import pages, revisits

        place = self.options.start and typed_subtree(self.options.start)
        if place and not pages.ids_under(connection, place):
            raise InputError(f"Nothing has been crawled under {self.options.start}; crawl it first.")
        due = revisits.due(connection, place, self._period_of)
        due = (
            lead for lead in due if not self.rules.by_pattern(lead.url, including=bool(self.options.include))
        )
        listings = [
            lead
            for lead in revisits.known_sitemaps(connection)
            if not place
            or place in subtrees_of(lead.root)
            or subtrees_of(lead.root)[-1] in subtrees_of(self.options.start)
        ]
        return chain(listings, due)

    def _period_of(self, url: str) -> float:
        days = self.site_of(url).crawl.refresh_days
        days = self.operator_settings.crawl.refresh_days if days is None else days
        return 0 if self.options.force else days * 86400

    def choose(self, item: VisitItem, leads: list[FrontierEntry]) -> list[FrontierEntry]:
        """Pages that are new, and those that a listing says have changed since they were last asked for."""
        from indexer.store import pages, revisits

        if item.known:
            had = {link.id for link in pages.unpack_links(item.known.packed_links)}
            leads = [lead for lead in leads if lead.id not in had]
        if self.options.start:
            place = typed_subtree(self.options.start)
            leads = [lead for lead in leads if lead.via is Via.SITEMAP or place in subtrees_of(lead.url)]
        if not leads:
            return leads
        checked = self.job.read(revisits.checked, [lead.id for lead in leads])
        changed = {entry.url: entry.changed_at or 0 for entry in item.entries or ()}
        return [lead for lead in leads if changed.get(lead.url, 0) > checked.get(lead.id, -1)]
