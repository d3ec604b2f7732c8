"""`scrapy crawl site -a start=URL`: one site, or the folder of it that the URL lies in."""

from msgspec.structs import replace

from crawler.options import Options
from crawler.spiders.base import ScavoSpider
from indexer.model.visit import FrontierEntry
from indexer.store.database import Connection
from indexer.urls.identity import has_scheme, origin_of, typed_url
from indexer.urls.subtrees import subtrees_of, typed_subtree


class SiteSpider(ScavoSpider):
    name = "site"
    spans_hosts = False

    def with_defaults(self, options: Options) -> Options:
        rules = self.config.site_of(options.start).crawl
        depth = rules.depth if options.depth is None else options.depth
        return replace(options, depth=depth, max_pages=options.max_pages or rules.max_pages)

    def starts(self, connection: Connection) -> list[FrontierEntry]:
        start = self.options.start
        site = self.config.site_of(start)
        has_own_starts = site.crawl.start and typed_subtree(site.url) == typed_subtree(start)
        if not has_own_starts or self.options.depth == 0:
            return [self.start_at(start, self.options.scheme_guessed)]
        path = start.removeprefix(origin_of(start)).rstrip("/") + "/"
        entries = []
        for typed in site.crawl.start:
            url = typed_url(typed)
            is_below = typed_subtree(start) in subtrees_of(url)[:-1]
            root = origin_of(url) + path if is_below else None
            entries.append(self.start_at(url, not has_scheme(typed), root))
        return entries
