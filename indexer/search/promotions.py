"""Puts what the operator has pinned among a request's results.

A pinned page is one of the engine's matches. A link, which is a pinned address that is not indexed, is added here.
It counts in the total and takes a place on the page, but has no value of any facet. So a facet's filter hides it,
and each count stays the total of its filter.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from msgspec.structs import replace

from indexer.config.pins import is_contact
from indexer.config.settings import Settings
from indexer.engines.protocol import Index
from indexer.errors import InputError
from indexer.model.filters import Access, host_labels, page_label, under_label
from indexer.query.boolean import operator
from indexer.query.parse import QueryOptions, read_clauses
from indexer.query.pins import Pinned, Pins, pin_label
from indexer.query.tree import Label, url_pattern
from indexer.search.ranking import Ranking
from indexer.search.request import Request
from indexer.search.results import Hit, ScorePart
from indexer.search.site_scope import is_limited_to
from indexer.urls.subtrees import host_of, subtrees_of, typed_page, typed_subtree

LINK_TYPE = "link"


def current_pins(
    settings: Settings, index: Index, private: Access, today: date, languages: Sequence[str]
) -> Pins:
    """Today's pins. The address of a private page is never a link: it is a page, for those who may see it."""
    pins = [pin for pin in settings.pin if pin.is_on(today)]
    titled = {url: pin_label(url) for pin in pins if pin.title for url in pin.urls}
    indexed = index.held(set(titled.values()), private=True) if titled else ()
    links = {
        url for url, label in titled.items() if label not in indexed and may_be_link(settings, url, private)
    }
    return Pins(pins, links, languages)


def may_be_link(settings: Settings, address: str, private: Access) -> bool:
    """A local file may not, nor what would be private once it is crawled."""
    if is_contact(address):
        return True
    url = typed_page(address)
    crawl = settings.site_of(url).crawl
    is_public = not crawl.has_credentials if crawl.public is None else crawl.public
    return not url.startswith("file:") and (is_public or private is True)


class Promotions:
    def __init__(self, options: QueryOptions, request: Request) -> None:
        self._request = request
        set_off = _pinned(options, request)
        self.pinned = tuple(each for each in set_off if not each.site or is_limited_to(request, each.site))
        self.matching = tuple(each.label for each in set_off if not each.is_link)
        """Of the pages that match whatever their words. In a wider search, a site's pin only adds its page."""
        self.labels = tuple(each.label for each in self.pinned if not each.is_link)
        """Of the pages that come first, in their order."""
        self.links = [each for each in self.pinned if each.is_link and _passes(each.address, request)]

    def link_ranks(self, ranking: Ranking) -> list[int]:
        """For each link, how many results come before it."""
        ranks: list[int] = []
        before: set[int] = set()
        for each in self.pinned if self.links else ():
            if each in self.links:
                ranks.append(len(before) + len(ranks))
            elif not each.is_link:
                before.update(ranking.pins[each.label].tolist())
        return ranks

    def reworded(self, hits: list[Hit], keys: list[int], ranking: Ranking) -> list[Hit]:
        """Gives pinned pages the title and the text of their pins."""
        worded = (each for each in self.pinned if (each.title or each.text) and each.label in ranking.pins)
        by_key = {key: each for each in worded for key in ranking.pins[each.label].tolist()}
        return [
            _reworded(hit, by_key[key]) if key in by_key else hit for hit, key in zip(hits, keys, strict=True)
        ]

    def with_links(self, hits: list[Hit], places: list[int]) -> list[Hit]:
        """Inserts each link whose place lies on this page. It takes the score of its neighbour."""
        hits = list(hits)
        for link, place in zip(self.links, places, strict=True):
            if 0 <= place < self._request.per_page:
                score = hits[min(place, len(hits) - 1)].score if hits else 1.0
                hits.insert(place, _link_hit(link, score, self._request.explain))
        return hits


def _pinned(options: QueryOptions, request: Request) -> tuple[Pinned, ...]:
    """The operator's choice, or the page whose address was pasted."""
    query = request.q
    if query.startswith(("http://", "https://", "www.")) and " " not in query:
        with suppress(InputError):
            return (Pinned(page_label(typed_subtree(query))),)
    clauses = read_clauses(query, request.mode, request.match, options) if options.pins else []
    # A query that leaves a word out is another query than the one with that word.
    if not clauses or any(clause.sign == "-" for clause in clauses):
        return ()
    # Pinned pages match whatever the query says, so they would pass by a filter or a NOT that is typed in it.
    has_operators = request.mode == "boolean" and any(map(operator, clauses))
    has_filters = any(isinstance(clause.node, Label) for clause in clauses)
    return options.pins.set_off_by(query, whole_only=has_operators or has_filters)


def _url_of(address: str) -> str:
    """As the operator wrote it, since its parameters and its fragment may matter."""
    is_whole = (
        address.lower().startswith(("http://", "https://")) and address.isprintable() and " " not in address
    )
    return address if is_whole or is_contact(address) else typed_page(address)


def _passes(address: str, request: Request) -> bool:
    """A link has nothing but its address to pass a filter by, and to be sorted by nothing."""
    if request.sort != "score" or request.reverse or request.since or request.until or request.conditions:
        return False
    url = _url_of(address)
    subtrees = set() if is_contact(url) else set(map(under_label, subtrees_of(typed_page(url))))
    sites = [] if is_contact(url) else host_labels(host_of(typed_page(url)))
    return (
        all(not subtrees.isdisjoint(labels) for labels in filter(None, (*request.filters, request.category)))
        and subtrees.union(sites).isdisjoint(request.excluded)
        and not (request.restrict and not url_pattern(request.restrict).match(url))
        and not (request.exclude and url_pattern(request.exclude).match(url))
    )


def _reworded(hit: Hit, pinned: Pinned) -> Hit:
    if pinned.title:
        hit = replace(hit, title=pinned.title, title_highlights=[])
    if pinned.text:
        hit = replace(hit, snippet=pinned.text, highlights=[], link=hit.url, lacks=[])
    return hit


def _link_hit(link: Pinned, score: float, explained: bool) -> Hit:
    url = _url_of(link.address)
    return Hit(
        url=url,
        title=link.title,
        snippet=link.text,
        highlights=[],
        title_highlights=[],
        score=score,
        link=url,
        type=LINK_TYPE,
        language=None,
        date=None,
        size=0,
        fields={},
        similar=0,
        pinned=True,
        explanation=[ScorePart("being pinned", score)] if explained else None,
    )
