"""`scrapy crawl site -a start=URL`: one site, or the folder of it that the URL lies in."""

from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from crawler.options import Options
from crawler.spiders import base
from indexer.model.visit import FrontierEntry
from indexer.urls.identity import has_scheme, origin_of, typed_url
from indexer.urls.subtrees import subtrees_of, typed_subtree

if TYPE_CHECKING:
    from indexer.store.database import Connection


class SiteSpider(base.ScavoSpider):
    name = "site"
    spans_hosts = False

    @cached_property
    def options(self) -> Options:
        asked, rules = self.asked, self.site_of(self.asked.start).crawl
        depth = rules.depth if asked.depth is None else asked.depth
        return replace(asked, depth=depth, max_pages=asked.max_pages or rules.max_pages)

    def starts(self, connection: "Connection") -> list[FrontierEntry]:
        site, start = self.site_of(self.options.start), self.options.start
        if (
            not (site.crawl.start and typed_subtree(site.url) == typed_subtree(start))
            or self.options.depth == 0
        ):
            return [self.start_at(start, self.options.scheme_guessed)]
        path = start.removeprefix(origin_of(start)).rstrip("/") + "/"
        leads = []
        for typed in site.crawl.start:
            url = typed_url(typed)
            is_below = typed_subtree(start) in subtrees_of(url)[:-1]
            leads.append(
                self.start_at(url, not has_scheme(typed), origin_of(url) + path if is_below else None)
            )
        return leads
