"""Turns a visit's links, redirect or listed URLs into frontier entries, as far as they belong to the crawl."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from crawler.discovery.url_filters import UrlFilters
from crawler.frontier.session import CrawlPlan
from crawler.frontier.store_client import StoreClient
from crawler.items import VisitItem
from crawler.middlewares.base import VisitMiddleware
from indexer.model.visit import ANYWHERE, NOWHERE, FrontierEntry, Hints, Link, Outcome, Via, Visit
from indexer.store import revisits
from indexer.store.pages import unpack_hints, unpack_links
from indexer.urls.identity import origin_of, page_id, resolve
from indexer.urls.scope import is_same_site, root_after_redirect

MAX_REDIRECTS = 10
_MAX_REMEMBERED = 1_000_000
_MAX_SITEMAP_DEPTH = 3
_AS_BEFORE = (Outcome.UNCHANGED, Outcome.FAILED, Outcome.DENIED)
"""The crawl goes on by the page's stored links, so that what lies behind it is not taken for unreached."""


class ScopeMiddleware(VisitMiddleware):
    def __init__(
        self,
        plan: CrawlPlan,
        filters: UrlFilters,
        store: StoreClient,
        robots_sitemaps: dict[str, tuple[str, ...]],
        choose: Callable[[VisitItem, list[FrontierEntry]], list[FrontierEntry]],
    ) -> None:
        self._plan, self._options, self._filters = plan, plan.options, filters
        self._store, self._robots_sitemaps, self._choose = store, robots_sitemaps, choose
        # Most links lead where others have led. The frontier would pass over them too, at a higher price.
        self._judged: dict[str, set[int]] = {}
        self._remembered = 0
        self._first_origins: dict[int, str] = {}
        # Sitemaps have no depth, and a walk is along links.
        self._reads_sitemaps = self._options.depth is None and self._options.strategy != "walk"

    def process_visit(self, item: VisitItem) -> None:
        if self._remembered > _MAX_REMEMBERED:
            self._judged, self._remembered = {}, 0
        if not self._follow_redirect(item):
            found = self._listed(item) if item.listed is not None else self._linked(item)
            item.next_entries += self._choose(item, list(found))
            if item.entry.is_start and item.entry.root not in (ANYWHERE, NOWHERE):
                self._cover_site(item)

    def _follow_redirect(self, item: VisitItem) -> bool:
        """Returns whether the visit is a redirect. A start URL takes the crawl along, wherever it leads."""
        entry, visit = item.entry, item.visit
        target = visit.redirect
        is_unanswered = visit.outcome is Outcome.FAILED and visit.status is None
        if is_unanswered and entry.via is Via.GUESS and not (item.stored and item.stored.has_answered):
            target = "http" + entry.url.removeprefix("https")
            item.visit = Visit(entry.url, Outcome.REDIRECT, f"over https, {visit.reason}", redirect=target)
        elif item.stored and not item.stored.packed_links and visit.outcome in _AS_BEFORE:
            target = unpack_hints(item.stored.packed_hints).redirect
        if not target:
            return False
        target = self._filters.rewritten(target)
        redirect_chain = (*entry.redirect_chain, entry.id)
        key = page_id(target)
        # Coming back once is how sites set cookies.
        if key == entry.id or redirect_chain.count(key) > 1 or len(redirect_chain) > MAX_REDIRECTS:
            how = "in a circle" if key in redirect_chain else f"more than {MAX_REDIRECTS} times"
            item.visit = Visit(entry.url, Outcome.FAILED, f"it redirects {how}", visit.status)
            return True
        root, via, refusal = entry.root, entry.via, ""
        if entry.is_start:
            via = Via.START
            refusal = self._filters.by_exclusion(target)
            self._first_origins[key] = self._first_origins.get(entry.id, origin_of(entry.url))
            if root not in (ANYWHERE, NOWHERE):
                root = self._plan.strategy.root(target, root_after_redirect(root, entry.url, target))
        elif via is not Via.SITEMAP:
            bounds = root or (ANYWHERE if is_same_site(entry.url, target) else NOWHERE)
            refusal = self._filters.refusal(target, bounds)
        if refusal:
            item.skip_reasons[key] = refusal
        else:
            item.next_entries.append(
                entry._replace(id=key, url=target, root=root, via=via, redirect_chain=redirect_chain)
            )
        return True

    def _linked(self, item: VisitItem) -> Iterator[FrontierEntry]:
        entry = item.entry
        if entry.via is Via.SITEMAP:
            return
        links, hints = self._links_of(item)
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
        nested = (e.url for e in listed if e.via is Via.SITEMAP and is_same_site(e.url, entry.url))
        if entry.depth < _MAX_SITEMAP_DEPTH or entry.via is not Via.SITEMAP:
            yield from self._sitemaps(entry, nested)
        else:
            reason = f"it lies behind {_MAX_SITEMAP_DEPTH} sitemap indexes in a row"
            item.skip_reasons |= dict.fromkeys(map(page_id, nested), reason)
        pages = ((self._filters.rewritten(url), via) for url, via, _ in listed if via is not Via.SITEMAP)
        yield from self._admitted(item, ((page_id(url), url, via) for url, via in pages))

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
        named = list(filter(None, (resolve(url, entry.url) for url in self._robots_sitemaps.get(origin, ()))))
        if not named and entry.root == f"{origin}/":
            named = [f"{origin}/sitemap.xml"]
        item.next_entries += self._sitemaps(entry, named)
        if self._options.is_partial or not self._plan.names_hosts:
            return
        known = self._store.read(revisits.known_sitemaps, entry.root)
        item.next_entries += self._sitemaps(entry, (each.url for each in known))
        anchored = self._store.read(revisits.anchored, entry.root)
        others = ((key, url, Via.LINK) for key, url in anchored if key != entry.id)
        item.next_entries += self._admitted(item, others)
        item.covers = (entry.root,)
        # A site that has moved to https or to www leaves its old addresses behind.
        if (first := self._first_origins.get(entry.id, origin)) != origin and is_same_site(first, origin):
            item.covers += (first + entry.root.removeprefix(origin),)
