"""Turns a visit's links and redirect into leads, as far as they belong to the crawl."""

import re
from collections.abc import Iterator
from typing import Any

from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from crawler.items import VisitItem
from crawler.spiders.base import spider_of
from indexer.urls.identity import page_id
from indexer.urls.scope import is_inside, matches_any, root_after_redirect
from indexer.visits import Lead, Outcome

MAX_REDIRECTS = 10
MAX_URL_LENGTH = 2000
_MAX_REMEMBERED = 1_000_000
_NO_TEXT = re.compile(
    r"\.(7z|apk|avi|avif|bin|bmp|bz2|css|deb|dmg|eot|exe|flac|flv|gif|gz|ico|img|iso|jar|jpe?g|m?js|m4[av]|map"
    r"|mkv|mov|mp[34]|mpe?g|msi|og[gv]|[ot]tf|png|psd|rar|rpm|svg|tar|tgz|tiff?|wasm|wav|web[mp]|wmv|woff2?|xz"
    r"|zip|zst)$",
    re.IGNORECASE,
)


class ScopeMiddleware(BaseSpiderMiddleware):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._spider = spider_of(crawler)
        # Most links lead where others have led. The frontier would pass over them too, at a higher price.
        self._judged: set[int] = set()

    def get_processed_item(self, item: Any, response: Response | None) -> Any:
        if isinstance(item, VisitItem):
            if len(self._judged) > _MAX_REMEMBERED:
                self._judged.clear()
            item.leads = [*self._onward(item), *self._linked(item)]
        return item

    def _onward(self, item: VisitItem) -> Iterator[Lead]:
        """The same page at another address. A start URL takes the crawl along, wherever it leads."""
        lead, target, options = item.lead, item.visit.redirect, self._spider.options
        unanswered = item.visit.outcome is Outcome.FAILED and item.visit.status is None
        if unanswered and options.scheme_guessed and lead.url == options.start:
            target = "http" + lead.url.removeprefix("https")
        if target and len(lead.trail) < MAX_REDIRECTS:
            root = root_after_redirect(lead.root, lead.url, target) if lead.depth == 0 else lead.root
            if lead.depth == 0 or self._belongs(target, root):
                yield Lead(
                    page_id(target),
                    target,
                    root,
                    lead.depth,
                    trail=(*lead.trail, lead.id),
                    priority=lead.depth,
                )

    def _linked(self, item: VisitItem) -> Iterator[Lead]:
        lead, limit = item.lead, self._spider.options.depth
        if limit is None or lead.depth < limit:
            for link in item.visit.links:
                if link.id not in self._judged:
                    self._judged.add(link.id)
                    if self._belongs(link.url, lead.root):
                        yield Lead(link.id, link.url, lead.root, lead.depth + 1, priority=lead.depth + 1)

    def _belongs(self, url: str, root: str) -> bool:
        options = self._spider.options
        excluded = options.exclude + self._spider.operator_settings.site_of(url).crawl.exclude
        return (
            is_inside(url, root)
            and len(url) <= MAX_URL_LENGTH
            and not _NO_TEXT.search(url.partition("?")[0])
            and not (excluded and matches_any(url, excluded))
            and (not options.include or matches_any(url, options.include))
        )
