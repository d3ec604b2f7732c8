"""`scrapy crawl refresh [-a start=URL]`: the pages that are due, and the new pages that they lead to."""

from collections.abc import Iterable
from itertools import chain

from crawler.items import VisitItem
from crawler.spiders.base import ScavoSpider
from indexer.errors import InputError
from indexer.model.visit import NOWHERE, FrontierEntry, Via
from indexer.store import pages, revisits
from indexer.store.database import Connection
from indexer.urls.subtrees import subtrees_of, typed_subtree


class RefreshSpider(ScavoSpider):
    name = "refresh"
    names_hosts = False

    def starts(self, connection: Connection) -> Iterable[FrontierEntry]:
        subtree = self.options.start and typed_subtree(self.options.start)
        if subtree and not pages.under(connection, subtree):
            raise InputError(f"Nothing has been crawled under {self.options.start}; crawl it first.")
        due = revisits.due(connection, subtree, self._period_of)
        including = bool(self.options.include)
        due = (
            entry
            for entry in due
            if not (self.filters.by_exclusion(entry.url) or self.filters.by_pattern(entry.url, including))
        )
        sitemaps = [
            entry
            for entry in revisits.known_sitemaps(connection)
            if entry.root != NOWHERE
            and (
                not subtree
                or subtree in subtrees_of(entry.root)
                or subtrees_of(entry.root)[-1] in subtrees_of(self.options.start)
            )
        ]
        return chain(sitemaps, due)

    def _period_of(self, url: str) -> float:
        days = self.config.site_of(url).crawl.refresh_days
        days = self.config.crawl.refresh_days if days is None else days
        return 0 if self.options.force else days * 86400

    def choose(self, item: VisitItem, entries: list[FrontierEntry]) -> list[FrontierEntry]:
        """Picks the pages that are new, and those that a sitemap says have changed since their last check."""
        if item.stored:
            had = {link.id for link in pages.unpack_links(item.stored.packed_links)}
            entries = [entry for entry in entries if entry.id not in had]
        if self.options.start:
            subtree = typed_subtree(self.options.start)
            entries = [
                entry for entry in entries if entry.via is Via.SITEMAP or subtree in subtrees_of(entry.url)
            ]
        if not entries:
            return entries
        checked = self.store.read(revisits.checked, [entry.id for entry in entries])
        changed = {each.url: each.changed_at or 0 for each in item.listed or ()}
        return [entry for entry in entries if changed.get(entry.url, 0) > checked.get(entry.id, -1)]
