"""Reads sitemaps (sitemaps.org: XML, indexes, text, gzip) and RSS and Atom feeds."""

import re
import time
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from indexer.urls.identity import resolve
from indexer.visits import Via

MAX_BYTES = 52 << 20
"""The protocol allows 50 MB."""
_BARE_AMPERSAND = re.compile(rb"&(?!#?\w+;)")
_DAY = 86400


class Entry(NamedTuple):
    url: str
    via: Via
    changed_at: float | None = None


def read_listing(body: bytes, url: str, may_be_text: bool) -> list[Entry] | None:
    """None if it is no listing. The bytes decide: servers get names and types of sitemaps wrong."""
    try:
        if body.startswith(b"\x1f\x8b"):
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_BYTES)
        body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
        if may_be_text and body.startswith(b"http"):
            return [Entry(found, Via.LINK) for line in body.decode().splitlines() if (found := resolve(line))]
        if not re.search(rb"<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|RDF)\b", body[:4096]):
            return None
        if b"<![CDATA[" not in body:
            body = _BARE_AMPERSAND.sub(b"&amp;", body)  # the commonest fault of home-made sitemaps
        root = ElementTree.fromstring(body)
    except (zlib.error, ParseError, DefusedXmlException, ValueError, LookupError):
        return None
    entries = [Entry(found, via, date) for href, via, date in _entries(root) if (found := resolve(href, url))]
    return entries if entries or _name(root) != "RDF" else None


def _entries(root: Element) -> Iterator[Entry]:
    for element in root.iter():
        if (name := _name(element)) in ("url", "sitemap", "item", "entry"):
            parts = {
                _name(child): text
                for child in reversed(element)
                if child.get("rel", "alternate") == "alternate" and (text := child.get("href") or child.text)
            }
            via = {"url": Via.LINK, "sitemap": Via.LISTING}.get(name, Via.ENTRY)
            if href := parts.get("link" if via is Via.ENTRY else "loc"):
                yield Entry(href, via, _moment(parts.get("lastmod") or parts.get("updated") or ""))


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _moment(text: str) -> float | None:
    try:
        stated = datetime.fromisoformat(text.strip())
        moment = stated.replace(tzinfo=stated.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
    # A bare date may mean any hour of its day, which can be allowed for once the day is over.
    return moment + _DAY if len(text.strip()) == 10 and moment + _DAY < time.time() else moment
