"""Turns a visit's links, redirect or listed URLs into frontier entries, as far as they belong to the crawl."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace
from scrapy.http import Response

from crawler.control import PostponedError
from crawler.discovery.sitemaps import MAX_ENTRIES, sitemaps_of_site
from crawler.discovery.url_filters import UrlFilters
from crawler.fetch.https_then_http import redirect_to_http
from crawler.frontier.session import CrawlPlan
from crawler.frontier.store_client import StoreClient
from crawler.items import VisitItem
from crawler.middlewares.start_redirects import Declined, StartRedirects
from indexer.model.page import MAX_REDIRECTS
from indexer.model.visit import ANYWHERE, NOWHERE, FrontierEntry, Hints, Link, Outcome, Via, Visit
from indexer.store import revisits
from indexer.store.pages import unpack_hints, unpack_links
from indexer.urls.identity import origin_of, page_id
from indexer.urls.scope import after_move, is_same_site

_MAX_REMEMBERED = 1_000_000
_MAX_SITEMAP_DEPTH = 3
_REFUSED = (Outcome.CLOSED, Outcome.DENIED, Outcome.SKIPPED, Outcome.BLOCKED)
_AS_BEFORE = (Outcome.UNCHANGED, Outcome.FAILED, Outcome.DENIED)
"""The crawl goes on by the page's stored links, so that what lies behind it is not taken for unreached."""


class ScopeMiddleware:
    def __init__(
        self,
        plan: CrawlPlan,
        filters: UrlFilters,
        store: StoreClient,
        starts: StartRedirects,
        robots_sitemaps: dict[str, tuple[str, ...]],
        choose: Callable[[VisitItem, list[FrontierEntry]], list[FrontierEntry]],
    ) -> None:
        self._plan, self._options, self._filters = plan, plan.options, filters
        self._store, self._robots_sitemaps, self._choose = store, robots_sitemaps, choose
        # Most links lead where others have led. The frontier would pass over them too, at a higher price.
        self._judged: dict[str, set[int]] = {}
        self._remembered = 0
        self._starts = starts
        self._asked_in_full: set[str] = set()
        # Sitemaps have no depth, and a walk is along links.
        self._reads_sitemaps = self._options.depth is None and self._options.strategy != "walk"

    async def process_spider_output(
        self, response: Response | None, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        async for output in result:
            try:
                if isinstance(output, VisitItem):
                    await self._process_visit(output)
            except PostponedError:
                continue
            yield output

    async def _process_visit(self, item: VisitItem) -> None:
        if self._remembered > _MAX_REMEMBERED:
            self._judged, self._remembered = {}, 0
        self._check_sitemap(item)
        target = self._redirect_of(item)
        is_site_start = item.entry.is_start and item.entry.root not in (ANYWHERE, NOWHERE)
        if target is None:
            self._follow_links(item)
            self._ask_behind_sitemap(item)
            if is_site_start:
                item.moved_from = tuple(await self._starts.moved_from(item.entry))
                self._cover_site(item)
        elif self._fail_if_endless(item, target):
            return
        elif is_site_start:
            await self._follow_start(item, target)
        else:
            self._follow_redirect(item, target, item.entry.root)

    def _check_sitemap(self, item: VisitItem) -> None:
        """Makes it a failure, which the operator is told of, if a known sitemap answers with something else."""
        entry = item.entry
        is_something_else = entry.via is Via.SITEMAP and item.visit.outcome is Outcome.SKIPPED
        if is_something_else and self._store.read(revisits.is_sitemap, entry):
            item.visit = Visit(entry.url, Outcome.FAILED, "it is no longer a sitemap or a feed", 200)

    def _ask_behind_sitemap(self, item: VisitItem) -> None:
        """Asks for a site's stored pages if a known sitemap is refused, or a page takes its place.

        Those that only it lists may have closed with it, and nothing else leads to them.
        """
        entry, visit = item.entry, item.visit
        if entry.via is not Via.SITEMAP or item.listed is not None or entry.root in self._asked_in_full:
            return
        is_refused = visit.outcome in _REFUSED or visit.status == 200
        if not is_refused or self._options.is_partial or not self._plan.names_hosts:
            return
        chain = (entry._replace(id=key) for key in (entry.id, *entry.redirect_chain))
        if any(self._store.read(revisits.is_sitemap, each) for each in chain):
            self._asked_in_full.add(entry.root)
            urls = self._store.read(revisits.crawled_under, entry.root, MAX_ENTRIES)
            item.next_entries += self._admitted(item, ((page_id(url), url, Via.LINK) for url in urls))

    def _redirect_of(self, item: VisitItem) -> str | None:
        """Where the visit leads instead of to a page: by its redirect, or by the one that is stored."""
        item.visit = redirect_to_http(item) or item.visit
        target = item.visit.redirect
        if item.stored and not item.stored.packed_links and item.visit.outcome in _AS_BEFORE:
            target = unpack_hints(item.stored.packed_hints).redirect
        return self._filters.rewritten(target) if target else None

    @staticmethod
    def _fail_if_endless(item: VisitItem, target: str) -> bool:
        entry, key = item.entry, page_id(target)
        redirect_chain = (*entry.redirect_chain, entry.id)
        # Coming back once is how sites set cookies.
        if key != entry.id and redirect_chain.count(key) <= 1 and len(redirect_chain) <= MAX_REDIRECTS:
            return False
        how = "in a circle" if key in redirect_chain else f"more than {MAX_REDIRECTS} times"
        item.visit = Visit(entry.url, Outcome.FAILED, f"it redirects {how}", item.visit.status)
        return True

    async def _follow_start(self, item: VisitItem, target: str) -> None:
        """A start whose redirect is declined has failed: it keeps its copy, and the crawl covers nothing."""
        entry = item.entry
        verdict = await self._starts.judge(item, target)
        if not isinstance(verdict, Declined):
            if page_id(verdict.url) in entry.redirect_chain and verdict.url != target:
                item.visit = Visit(entry.url, Outcome.FAILED, "it redirects in a circle", item.visit.status)
            else:
                self._follow_redirect(item, verdict.url, verdict.root)
        elif item.visit.outcome is Outcome.REDIRECT:
            item.visit = Visit(entry.url, Outcome.FAILED, verdict.reason, item.visit.status)
            if verdict.stops_crawl:
                return
            if stored_target := item.stored and unpack_hints(item.stored.packed_hints).redirect:
                await self._follow_start(item, stored_target)
            else:
                self._follow_links(item)

    def _follow_redirect(self, item: VisitItem, target: str, root: str) -> None:
        entry, key = item.entry, page_id(target)
        via, refusal = entry.via, ""
        if entry.is_start:
            via = Via.START
            refusal = self._filters.by_exclusion(target)
        elif via is not Via.SITEMAP:
            bounds = root or (ANYWHERE if is_same_site(entry.url, target) else NOWHERE)
            refusal = self._filters.refusal(target, bounds)
        if refusal:
            item.skip_reasons[key] = refusal
        else:
            redirect_chain = (*entry.redirect_chain, entry.id)
            item.next_entries.append(
                entry._replace(id=key, url=target, root=root, via=via, redirect_chain=redirect_chain)
            )

    def _follow_links(self, item: VisitItem) -> None:
        if self._plan.is_ping:
            item.links, _ = self._links_of(item)
            return
        found = self._listed(item) if item.listed is not None else self._linked(item)
        item.next_entries += self._choose(item, list(found))

    def _linked(self, item: VisitItem) -> Iterator[FrontierEntry]:
        entry = item.entry
        if entry.via is Via.SITEMAP:
            return
        links, hints = self._links_of(item)
        item.links = links
        if hints.canonical:
            links = [*links, Link(page_id(hints.canonical), hints.canonical, "")]
        judged = self._judged.setdefault(entry.root, {entry.id})
        if fresh := [link for link in links if link.id not in judged]:
            # A strategy that ranks links wants to see each of them again.
            if not self._plan.strategy.width:
                judged.update(link.id for link in fresh)
                self._remembered += len(fresh)
            yield from self._admitted(item, ((link.id, link.url, Via.LINK) for link in fresh))
        # Deeper down, each post of a blog has a feed of its comments.
        is_in_a_site = entry.root not in (ANYWHERE, NOWHERE)
        if hints.feeds and entry.depth <= 1 and self._reads_sitemaps and is_in_a_site:
            own = (url for url in hints.feeds if origin_of(url) == origin_of(entry.root))
            yield from self._sitemaps(entry, own)

    def _links_of(self, item: VisitItem) -> tuple[Sequence[Link], Hints]:
        is_stored = item.stored is not None and item.visit.outcome in _AS_BEFORE
        links, hints = item.visit.links, item.visit.hints
        if item.stored and is_stored:
            links, hints = unpack_links(item.stored.packed_links), unpack_hints(item.stored.packed_hints)
        if self._filters.rewrites:
            urls = ((self._filters.rewritten(link.url), link.text) for link in links)
            links = tuple({url: Link(page_id(url), url, text) for url, text in urls}.values())
        if self._filters.rewrites or (is_stored and self._options.strategy != "breadth"):
            item.visit = replace(item.visit, links=links)
        return links, hints

    def _listed(self, item: VisitItem) -> Iterator[FrontierEntry]:
        entry, listed = item.entry, item.listed or []
        if entry.root == NOWHERE and not entry.is_start:
            return
        nested = []
        for url in (each.url for each in listed if each.via is Via.SITEMAP):
            if self._may_name(entry, url):
                nested.append(url)
            else:
                item.skip_reasons[page_id(url)] = "only a sitemap index on yet another host names it"
        if entry.depth < _MAX_SITEMAP_DEPTH or entry.via is not Via.SITEMAP:
            yield from self._sitemaps(entry, nested)
        else:
            reason = f"it lies behind {_MAX_SITEMAP_DEPTH} sitemap indexes in a row"
            item.skip_reasons |= dict.fromkeys(map(page_id, nested), reason)
        pages = ((self._filters.rewritten(url), via) for url, via, *_ in listed if via is not Via.SITEMAP)
        yield from self._admitted(item, ((page_id(url), url, via) for url, via in pages))

    @staticmethod
    def _may_name(index: FrontierEntry, url: str) -> bool:
        """A site's own index may name sitemaps anywhere, as on a CDN. So may the one that the site names."""
        if index.root in (ANYWHERE, NOWHERE):
            return is_same_site(url, index.url)
        is_own = index.depth <= 1 or is_same_site(index.url, index.root)
        return is_own or is_same_site(url, index.url) or is_same_site(url, index.root)

    def _admitted(
        self, item: VisitItem, candidates: Iterable[tuple[int, str, Via]]
    ) -> Iterator[FrontierEntry]:
        entry, limit = item.entry, self._options.depth
        depth = entry.depth + 1
        for key, url, via in candidates:
            refusal = self._filters.refusal(url, entry.root)
            if not refusal and limit is not None and depth > limit:
                refusal = f"it is more than {limit} links from the start (depth)"
            if refusal:
                item.skip_reasons[key] = refusal
            else:
                yield FrontierEntry(key, url, entry.root, depth, via, priority=depth)

    def _sitemaps(self, entry: FrontierEntry, urls: Iterable[str]) -> Iterator[FrontierEntry]:
        depth = entry.depth + 1
        for url in urls:
            if not (self._filters.by_exclusion(url) or self._filters.by_pattern(url, including=False)):
                yield FrontierEntry(page_id(url), url, entry.root, depth, Via.SITEMAP, priority=depth)

    def _cover_site(self, item: VisitItem) -> None:
        """Adds what a site's links might not lead to, once its start's redirects are over."""
        entry, origin = item.entry, origin_of(item.entry.url)
        answered = item.visit.outcome is not Outcome.FAILED or bool(item.stored and item.stored.packed_links)
        if not (self._reads_sitemaps and answered):
            return
        named = sitemaps_of_site(entry, self._robots_sitemaps.get(origin, ()))
        item.next_entries += self._sitemaps(entry, named)
        if self._options.is_partial or not self._plan.names_hosts:
            return
        item.covers = entry.root
        for root in (entry.root, *item.moved_from):
            known = self._store.read(revisits.known_sitemaps, root)
            item.next_entries += self._sitemaps(
                entry, (after_move(each.url, root, entry.root) for each in known)
            )
            # A page that needed no link at its old address needs none at its new one.
            via = Via.LINK if root == entry.root else Via.ENTRY
            urls = (after_move(url, root, entry.root) for _, url in self._store.read(revisits.anchored, root))
            item.next_entries += self._admitted(
                item, ((page_id(url), url, via) for url in urls if url != entry.url)
            )
