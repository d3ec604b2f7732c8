"""Turns a visit's links, redirect and entries into leads, as far as they belong to the crawl."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from crawler.items import VisitItem
from crawler.spiders.base import spider_of
from indexer.model.visit import ANYWHERE, NOWHERE, FrontierEntry, Hints, Link, Outcome, Via, Visit
from indexer.urls.identity import origin_of, page_id, resolve
from indexer.urls.scope import is_same_site, root_after_redirect

MAX_REDIRECTS = 10
_MAX_REMEMBERED = 1_000_000
_MAX_LISTING_DEPTH = 3
_AS_BEFORE = (Outcome.UNCHANGED, Outcome.FAILED, Outcome.DENIED)
"""The crawl goes on by the page's stored links, so that what lies behind it is not taken for unreached."""


class ScopeMiddleware(BaseSpiderMiddleware):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._spider = spider = spider_of(crawler)
        self._rules, self._options = spider.rules, spider.options
        # Most links lead where others have led. The frontier would pass over them too, at a higher price.
        self._judged: dict[str, set[int]] = {}
        self._remembered = 0
        self._first_origins: dict[int, str] = {}
        # Sitemaps have no depth, and a walk is along links.
        self._reads_listings = self._options.depth is None and self._options.strategy != "walk"

    def get_processed_item(self, item: Any, response: Response | None) -> Any:
        if isinstance(item, VisitItem):
            if self._remembered > _MAX_REMEMBERED:
                self._judged, self._remembered = {}, 0
            if not self._redirected(item):
                found = self._listed(item) if item.entries is not None else self._linked(item)
                item.leads += self._spider.choose(item, list(found))
                if item.lead.is_start and item.lead.root not in (ANYWHERE, NOWHERE):
                    self._set_out(item)
        return item

    def _redirected(self, item: VisitItem) -> bool:
        """The same page at another address. A start URL takes the crawl along, wherever it leads."""
        lead, visit = item.lead, item.visit
        target = visit.redirect
        is_unanswered = visit.outcome is Outcome.FAILED and visit.status is None
        if is_unanswered and lead.via is Via.GUESS and not (item.known and item.known.has_answered):
            target = "http" + lead.url.removeprefix("https")
            item.visit = Visit(lead.url, Outcome.REDIRECT, f"over https, {visit.reason}", redirect=target)
        elif item.known and not item.known.packed_links and visit.outcome in _AS_BEFORE:
            from indexer.store.pages import unpack_hints

            target = unpack_hints(item.known.packed_hints).redirect
        if not target:
            return False
        target, trail = self._rules.rewritten(target), (*lead.trail, lead.id)
        key = page_id(target)
        # Coming back once is how sites set cookies.
        if key == lead.id or trail.count(key) > 1 or len(trail) > MAX_REDIRECTS:
            reason = (
                "it redirects in a circle"
                if key in trail
                else f"it redirects more than {MAX_REDIRECTS} times"
            )
            item.visit = Visit(lead.url, Outcome.FAILED, reason, visit.status)
            return True
        root, via, refusal = lead.root, lead.via, ""
        if lead.is_start:
            via, refusal = Via.START, self._spider.job.exclusions.refusal(target)
            self._first_origins[key] = self._first_origins.get(lead.id, origin_of(lead.url))
            if root not in (ANYWHERE, NOWHERE):
                root = self._spider.strategy.root(target, root_after_redirect(root, lead.url, target))
        elif via is not Via.SITEMAP:
            refusal = self._rules.refusal(
                target, root or (ANYWHERE if is_same_site(lead.url, target) else NOWHERE)
            )
        if refusal:
            item.stops[key] = refusal
        else:
            item.leads.append(lead._replace(id=key, url=target, root=root, via=via, trail=trail))
        return True

    def _linked(self, item: VisitItem) -> Iterator[FrontierEntry]:
        lead = item.lead
        if lead.via is Via.SITEMAP:
            return
        links, hints = self._links_of(item)
        if hints.canonical:
            links = [*links, Link(page_id(hints.canonical), hints.canonical, "")]
        judged = self._judged.setdefault(lead.root, {lead.id})
        if fresh := [link for link in links if link.id not in judged]:
            # A strategy that ranks links wants to see each of them again.
            if not self._spider.strategy.width:
                judged.update(link.id for link in fresh)
                self._remembered += len(fresh)
            yield from self._admitted(item, ((link.id, link.url, Via.LINK) for link in fresh))
        # Deeper down, each post of a blog has a feed of its comments.
        if hints.feeds and lead.depth <= 1 and self._reads_listings and lead.root not in (ANYWHERE, NOWHERE):
            own = (url for url in hints.feeds if origin_of(url) == origin_of(lead.root))
            yield from self._listings(lead, own)

    def _links_of(self, item: VisitItem) -> tuple[Sequence[Link], Hints]:
        from indexer.store.pages import unpack_hints, unpack_links

        is_stored = item.known is not None and item.visit.outcome in _AS_BEFORE
        links, hints = item.visit.links, item.visit.hints
        if item.known and is_stored:
            links, hints = unpack_links(item.known.packed_links), unpack_hints(item.known.packed_hints)
        if self._rules.rewrites:
            urls = ((self._rules.rewritten(link.url), link.text) for link in links)
            links = tuple({url: Link(page_id(url), url, text) for url, text in urls}.values())
        if self._rules.rewrites or (is_stored and self._options.strategy != "breadth"):
            item.visit = replace(item.visit, links=links)
        return links, hints

    def _listed(self, item: VisitItem) -> Iterator[FrontierEntry]:
        lead, entries = item.lead, item.entries or []
        if lead.root == NOWHERE and not lead.is_start:
            return
        nested = (e.url for e in entries if e.via is Via.SITEMAP and is_same_site(e.url, lead.url))
        if lead.depth < _MAX_LISTING_DEPTH or lead.via is not Via.SITEMAP:
            yield from self._listings(lead, nested)
        else:
            reason = f"it lies behind {_MAX_LISTING_DEPTH} sitemap indexes in a row"
            item.stops |= dict.fromkeys(map(page_id, nested), reason)
        pages = ((self._rules.rewritten(url), via) for url, via, _ in entries if via is not Via.SITEMAP)
        yield from self._admitted(item, ((page_id(url), url, via) for url, via in pages))

    def _admitted(
        self, item: VisitItem, candidates: Iterable[tuple[int, str, Via]]
    ) -> Iterator[FrontierEntry]:
        lead, limit = item.lead, self._options.depth
        depth = lead.depth + 1
        for key, url, via in candidates:
            refusal = self._rules.refusal(url, lead.root)
            if not refusal and limit is not None and depth > limit:
                refusal = f"it is more than {limit} links from the start (depth)"
            if refusal:
                item.stops[key] = refusal
            else:
                yield FrontierEntry(key, url, lead.root, depth, via, priority=depth)

    def _listings(self, lead: FrontierEntry, urls: Iterable[str]) -> Iterator[FrontierEntry]:
        for url in urls:
            if not self._rules.by_pattern(url, including=False):
                yield FrontierEntry(
                    page_id(url), url, lead.root, lead.depth + 1, Via.SITEMAP, priority=lead.depth + 1
                )

    def _set_out(self, item: VisitItem) -> None:
        """The start's redirects are over, so the site is known: adds what its links might not lead to."""
        from indexer.store import revisits

        lead, origin = item.lead, origin_of(item.lead.url)
        answered = item.visit.outcome is not Outcome.FAILED or bool(item.known and item.known.packed_links)
        if not (self._reads_listings and answered):
            return
        named = list(filter(None, (resolve(url, lead.url) for url in self._spider.sitemaps.get(origin, ()))))
        item.leads += self._listings(lead, named or [f"{origin}/sitemap.xml"] * (lead.root == f"{origin}/"))
        if self._options.is_partial or not self._spider.names_hosts:
            return
        known = self._spider.job.read(revisits.known_sitemaps, lead.root)
        item.leads += self._listings(lead, (each.url for each in known))
        anchored = self._spider.job.read(revisits.anchored, lead.root)
        item.leads += self._admitted(item, ((key, url, Via.LINK) for key, url in anchored if key != lead.id))
        item.covers = (lead.root,)
        # A site that has moved to https or to www leaves its old addresses behind.
        if (first := self._first_origins.get(lead.id, origin)) != origin and is_same_site(first, origin):
            item.covers += (first + lead.root.removeprefix(origin),)
