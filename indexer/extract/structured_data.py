"""Reads schema.org items from JSON-LD, microdata and RDFa, and chooses the one that the page is about."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import unescape
from typing import Any

from turbohtml import Document, MicrodataItem, RdfaItem

from indexer.analysis.words import clean, terms
from indexer.extract.source import one_line

_KINDS = {
    "article": r"\w*Article|(?:Live)?BlogPosting|Report",
    "person": "Person",
    "course": "Course|CourseInstance|EducationalOccupationalProgram",
    "event": r"\w*Event|EventSeries|Festival|Hackathon",
    "product": "Product|ProductGroup|ProductModel|IndividualProduct",
}
_KIND = re.compile("|".join(f"(?P<{kind}>{types})" for kind, types in _KINDS.items()))
_PAGE_TYPES = re.compile(r"\w+Page")
_AROUND_JSON = re.compile(r"^\s*(?://\s*)?(?:<!--|<!\[CDATA\[)|(?://\s*)?(?:-->|\]\]>)\s*$")
_MAX_ITEMS, _MAX_DEPTH = 200, 6


class Item:
    """One thing that a page describes. Pages get every part of it wrong, so any value may be of any type."""

    def __init__(self, properties: dict[str, Any], by_id: dict[str, dict[str, Any]]) -> None:
        known = by_id.get(key) if isinstance(key := properties.get("@id"), str) else None
        self._properties = {_short(name): value for name, value in ((known or {}) | properties).items()}
        self._by_id = by_id

    def values(self, name: str) -> list["Item | str"]:
        found = self._properties.get(name)
        return [
            Item(value, self._by_id) if isinstance(value, dict) else str(value)
            for value in (found[:_MAX_ITEMS] if isinstance(found, list) else [found])
            if isinstance(value, dict | str | int | float)
        ]

    def items(self, name: str) -> list["Item"]:
        return [value for value in self.values(name) if isinstance(value, Item)]

    def texts(self, name: str, inner: Sequence[str] = ("name",)) -> list[str]:
        """A property's values. Of one that is an item, the first of the `inner` properties that it has."""
        found = []
        for value in self.values(name):
            options = (
                [each for key in (*inner, "@value") for each in value.values(key)]
                if isinstance(value, Item)
                else [value]
            )
            found.append(next((option for option in options if isinstance(option, str)), ""))
        return list(filter(None, found))

    def text(self, *names: str) -> str:
        return next((plain(text) for name in names for text in self.texts(name)), "")

    @property
    def types(self) -> list[str]:
        return [_short(name) for text in self.texts("@type") for name in text.split()]

    @property
    def kind(self) -> str:
        return next((found.lastgroup or "" for found in map(_KIND.fullmatch, self.types) if found), "")

    @property
    def is_page(self) -> bool:
        return any(map(_PAGE_TYPES.fullmatch, self.types))


def plain(text: str) -> str:
    """One clean line. JSON can hold half a surrogate pair, and many sites leave HTML's entities in it."""
    return one_line(clean(unescape(text[:2000]).encode(errors="ignore").decode()))


def _short(name: str) -> str:
    """`Event` for `https://schema.org/Event` and `schema:Event`."""
    return name.rpartition("/")[2].rpartition(":")[2]


def json_ld_items(document: Document) -> list[Item]:
    nodes: list[dict[str, Any]] = []
    for script in document.select("script[type]"):
        if (script.attr("type") or "").strip().lower().startswith("application/ld+json"):
            with suppress(
                ValueError, RecursionError
            ):  # line ends within strings are common, hence not strict
                nodes += _nodes(json.loads(_AROUND_JSON.sub("", script.text), strict=False))
    by_id = {node["@id"]: node for node in nodes if isinstance(node.get("@id"), str)}
    return [Item(node, by_id) for node in nodes[:_MAX_ITEMS]]


def stated_site_name(items: list[Item]) -> str:
    """The name of the `WebSite` that the page describes, or is part of."""
    described = [each for item in items for each in (item, *item.items("isPartOf"))]
    return next(filter(None, (item.text("name") for item in described if "WebSite" in item.types)), "")


def _nodes(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for each in value:
            yield from _nodes(each)
    elif isinstance(value, dict):
        yield value
        yield from _nodes(value.get("@graph"))


def inline_items(document: Document) -> list[Item]:
    """Those of microdata and RDFa."""
    found: list[MicrodataItem | RdfaItem] = []
    with suppress(RecursionError):
        found += document.microdata()
        found += document.rdfa()
    return [Item(_as_json(item, _MAX_DEPTH), {}) for item in found[:_MAX_ITEMS]]


def _as_json(item: MicrodataItem | RdfaItem, depth: int) -> dict[str, Any]:
    return {"@type": item.type} | {
        name: [each if isinstance(each, str) else _as_json(each, depth - 1) for each in values[:_MAX_ITEMS]]
        for name, values in item.properties.items()
        if depth
    }


def main_items(items: list[Item], page_names: Sequence[str]) -> list[Item]:
    """The item that the page is about, and any others that describe the same; none for a list of several.

    A site may describe its owner, its product or its next event on every page. So an item must have the page's
    name, unless it is the page's only article or its `mainEntity`.
    """
    declared = [each for item in items if item.is_page for each in item.items("mainEntity") if each.kind]
    if len(declared) == 1:
        return declared
    known = [item for item in items if item.kind] + declared
    # The more telling kinds first: an event's page may be an article too, and describe its speaker.
    for kind in ("event", "course", "product", "article", "person"):
        by_name: dict[str, list[Item]] = {}
        for item in known:
            if item.kind == kind:
                by_name.setdefault(item.text("headline", "name"), []).append(item)
        least = 0.5 if len(by_name) == 1 and kind != "person" else 0.6
        shares = {name: max((_likeness(name, each) for each in page_names), default=0) for name in by_name}
        best = max(shares, key=shares.__getitem__, default=None)
        is_only = len(by_name) == 1 and (kind == "article" or (not best and len(known) == 1))
        if best is not None and (is_only or shares[best] >= least):
            return by_name[best]
    return []


def _likeness(name: str, page_name: str) -> float:
    """From 0 to 1: the share of the name's words that the page's name has. It is less if that is far longer."""
    words, others = set(terms(name)), set(terms(page_name))
    return len(words & others) / max(len(words), len(others) / 2, 1)
