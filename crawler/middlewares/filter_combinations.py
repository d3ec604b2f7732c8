"""Keeps the filters of a list from multiplying: stops asking for combinations once they show nothing new.

A combination has two or more parameters besides the page's number. These are always fetched: one with a value that no
fetched address had, the further pages of a list that showed something new, and whatever the store or a sitemap has.
So no page that an earlier crawl found is missed.
"""

import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from scrapy import Request

from crawler.fetch.errors import PassedOverError
from crawler.fetch.request_state import state_of
from crawler.frontier.store_client import StoreClient
from crawler.items import VisitItem
from crawler.middlewares.base import VisitMiddleware
from indexer.extract.list_outline import filter_links
from indexer.model.similarity import PageText
from indexer.model.visit import Link, Outcome, Via
from indexer.store.reports import Trap
from indexer.urls.identity import origin_of
from indexer.urls.list_addresses import ListAddress, Pair, list_address

PATIENCE = 20
"""So many combinations in a row must show nothing new,"""
PATIENCE_IF_CUT = 500
"""or so many, if the list seems to cut its items off and has no further pages."""
_SAMPLES = 2
"""Each set of parameters is tried so often, unless a part of it has been."""
_MAX_REMEMBERED = 1_000_000
_REASON = "it combines the filters of a list, and other combinations showed nothing new"
_PAGES = (Outcome.KEPT, Outcome.UNCHANGED, Outcome.NOINDEX, Outcome.OFF_TOPIC)
_WORD = re.compile(r"\w+")


@dataclass(slots=True)
class _FilteredList:
    """What the pages at one path have shown."""

    seen: set[int] = field(default_factory=set)
    """Hashes of their links, the parameters that they offer, and their text."""
    common: set[int] | None = None
    """The links to other paths that all of them have, such as a menu's."""
    most_links: int = 0
    longest: set[frozenset[int]] = field(default_factory=set)
    """Two of the different sets of links that have that size."""
    has_pages: bool = False
    filter_words: set[str] = field(default_factory=set)
    fetched: set[Pair] = field(default_factory=set)
    fruitful: set[frozenset[Pair]] = field(default_factory=set)
    """The choices that showed something new."""
    fruitless: Counter[frozenset[str]] = field(default_factory=Counter)
    """By the names of their parameters: how many combinations in a row have shown nothing new."""
    fruitless_run: int = 0
    """The same, whatever their parameters."""

    @property
    def shows_items(self) -> bool:
        """Some lists show none until several filters are chosen."""
        return self.most_links > len(self.common or ())

    def note_links(self, others: frozenset[int]) -> None:
        self.common = set(others) if self.common is None else self.common & others
        if len(others) > self.most_links:
            self.most_links, self.longest = len(others), set()
        if len(others) == self.most_links and len(self.longest) < 2:
            self.longest.add(others)

    def note_result(self, address: ListAddress, is_fruitful: bool) -> None:
        self.fetched |= address.choices
        if is_fruitful:
            self.fruitful.add(address.choices)
        if len(address.choices) > 1 and is_fruitful:
            self.fruitless_run = self.fruitless[_names(address)] = 0
        elif len(address.choices) > 1 and self.shows_items:
            self.fruitless_run += 1
            self.fruitless[_names(address)] += 1

    def is_spent(self, address: ListAddress) -> bool:
        is_cut = len(self.longest) > 1 and not self.has_pages
        if len(address.choices) < 2 or self.fruitless_run < (PATIENCE_IF_CUT if is_cut else PATIENCE):
            return False
        if address.choices in self.fruitful or not address.choices <= self.fetched:
            return False
        names = _names(address)
        return any(count >= _SAMPLES and tried <= names for tried, count in self.fruitless.items())


def _names(address: ListAddress) -> frozenset[str]:
    return frozenset(name for name, _ in address.choices)


class FilterCombinations(VisitMiddleware):
    """It learns as a spider middleware. Links are queued long before their turn, so it decides as a downloader
    middleware: once before a request waits for its host, and once after."""

    def __init__(self, store: StoreClient) -> None:
        self._store = store
        self._lists: dict[str, _FilteredList] = {}
        self._in_sitemaps: set[str] = set()
        self._remembered = 0

    def process_request(self, request: Request) -> None:
        state = state_of(request)
        entry = state.entry
        if entry is None or "&" not in entry.url or state.stored or entry.url in self._in_sitemaps:
            return
        address = list_address(entry.url)
        known = self._lists.get(address.place)
        if known and entry.via is Via.LINK and not entry.redirect_chain and known.is_spent(address):
            raise PassedOverError(_REASON)

    def process_visit(self, item: VisitItem) -> None:
        url = item.entry.url
        if item.is_passed_over:
            item.traps = (Trap(url.partition("?")[0] + "?*&*", url, _REASON, time.time()),)
        elif item.listed:
            self._in_sitemaps.update(entry.url for entry in item.listed if "&" in entry.url)
        elif item.visit.outcome in _PAGES:
            filters = filter_links(item.links, url)
            if filters or ("?" in url and list_address(url).place in self._lists):
                self._learn(item, filters)

    def _learn(self, item: VisitItem, filters: Sequence[Link]) -> None:
        if self._remembered > _MAX_REMEMBERED:
            self._lists, self._remembered = {}, 0
        address = list_address(item.entry.url)
        known = self._lists.setdefault(address.place, _FilteredList())
        variants, others = _sorted_links(item.links, item.entry.url)
        known.has_pages = known.has_pages or any(variant.is_paged for variant in variants)
        known.note_links(frozenset(link.id for link in others))
        shown = {link.id for link in others}
        shown.update(hash(pair) for variant in variants for pair in variant.choices)
        known.filter_words.update(word for link in filters for word in _WORD.findall(link.text))
        has_items = bool(filters) and len(others) > len(known.common or ())
        shown.update(map(hash, _wording(self._store.page_text(item), known.filter_words, has_items)))
        news = shown - known.seen
        known.seen |= news
        self._remembered += len(news) + 1
        known.note_result(address, bool(news))


def _sorted_links(links: Sequence[Link], url: str) -> tuple[list[ListAddress], list[Link]]:
    """The list's own variants, and the site's other pages. A link that leads back, as to sign in, is neither."""
    site, place = origin_of(url) + "/", list_address(url).place
    way_back = unquote(url.removeprefix(site).partition("?")[0]) + "?"
    variants, others = [], []
    for link in (link for link in links if link.url.startswith(site)):
        if (address := list_address(link.url)).place == place:
            variants.append(address)
        elif way_back not in unquote(link.url.partition("?")[2]):
            others.append(link)
    return variants, others


def _wording(page: PageText, filter_words: set[str], has_items: bool) -> set[str]:
    """What a page says, apart from the names of its filters.

    Where it lists links, only new words count. In a table without links, each row may be news.
    """
    if has_items:
        return set(page.words)
    lines = page.text.split("\n")
    return {" ".join(word for word in _WORD.findall(line) if word not in filter_words) for line in lines}
