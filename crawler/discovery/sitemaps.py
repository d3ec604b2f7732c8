"""Reads sitemaps (sitemaps.org: XML, indexes, text, gzip) and RSS and Atom feeds. Runs in worker processes."""

import re
import time
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple, NoReturn
from xml.parsers import expat

from indexer.errors import UnreadableError
from indexer.model.visit import FrontierEntry, Via
from indexer.urls.identity import resolve

MAX_BYTES = 52 << 20
"""The protocol allows 50 MB."""
MAX_ENTRIES = 200_000
"""The protocol allows 50,000."""
MAX_NESTING = 100
_ROOTS = ("urlset", "sitemapindex", "rss", "feed", "RDF")
_OPENING = re.compile(rf"<(?:\w+:)?({'|'.join(_ROOTS)}|html|HTML)\b".encode())
_ENTRIES = {"url": Via.LINK, "sitemap": Via.SITEMAP, "item": Via.ENTRY, "entry": Via.ENTRY}
_PARTS = ("loc", "link", "lastmod", "updated")
_BARE_AMPERSAND = re.compile(rb"&(?!#?\w+;)")
_LINE = re.compile(rb"[^\r\n]+")
_DAY = 86400


class SitemapEntry(NamedTuple):
    url: str
    via: Via
    changed_at: float | None = None


def may_be_sitemap(entry: FrontierEntry, content_type: str) -> bool:
    is_xml = "xml" in content_type and not any(other in content_type for other in ("html", "office", "svg"))
    is_named_so = entry.is_start and "sitemap" in entry.url.rpartition("/")[2]
    return entry.via is Via.SITEMAP or is_xml or is_named_so


def read_listing(body: bytes, url: str, may_be_text: bool) -> list[SitemapEntry] | None:
    """What a sitemap or feed lists, or None if the body is neither. Servers get names and types wrong.

    A damaged one is refused whole, since the pages that it has lost would count as no longer listed.
    """
    body = _unpacked(body).removeprefix(b"\xef\xbb\xbf").lstrip()
    if may_be_text and body.startswith((b"http://", b"https://")):
        listed: list[SitemapEntry] = []
        for line in _LINE.finditer(body):
            _add(listed, SitemapEntry(line[0].decode(errors="replace"), Via.LINK))
        return list(_resolved(listed, None))
    opening = _OPENING.search(body[:4096])
    if not opening or opening[1].lower() == b"html":
        return None
    if b"<![CDATA[" not in body:
        body = _BARE_AMPERSAND.sub(b"&amp;", body)  # the commonest fault of home-made sitemaps
    sitemap = _XmlSitemap(body)
    if sitemap.root not in _ROOTS or (sitemap.root == "RDF" and not sitemap.entries):
        return None
    return list(_resolved(sitemap.entries, url))


def _unpacked(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    unpacker = zlib.decompressobj(wbits=31)
    try:
        body = unpacker.decompress(body, MAX_BYTES + 1)
    except zlib.error:
        raise UnreadableError("it is a damaged gzip file") from None
    if len(body) > MAX_BYTES:
        raise UnreadableError(f"it unpacks to more than {MAX_BYTES >> 20} MB")
    if not unpacker.eof:
        raise UnreadableError("it is a gzip file that is cut short")
    return body


def _add(entries: list[SitemapEntry], entry: SitemapEntry) -> None:
    if len(entries) == MAX_ENTRIES:
        raise UnreadableError(f"it lists more than {MAX_ENTRIES:,} addresses")
    entries.append(entry)


def _resolved(entries: list[SitemapEntry], base: str | None) -> Iterator[SitemapEntry]:
    return (SitemapEntry(url, via, date) for href, via, date in entries if (url := resolve(href, base)))


class _XmlSitemap:
    """Collects the entries, and keeps no tree. It ignores prefixes, because sitemaps get namespaces wrong."""

    def __init__(self, body: bytes) -> None:
        self.root = ""
        self.entries: list[SitemapEntry] = []
        self._open: list[tuple[str, dict[str, str]]] = []
        """Each open element's name, and what its children have said."""
        self._text: list[str] = []
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text.append
        parser.EntityDeclHandler = self._refuse_entities
        try:
            parser.Parse(body, True)
        except (expat.ExpatError, ValueError, LookupError) as error:
            if self.root in ("", *_ROOTS):
                raise UnreadableError(f"it is a damaged sitemap or feed ({error})") from None

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        self.root = self.root or name
        if len(self._open) == MAX_NESTING:
            raise UnreadableError(f"its elements are nested more than {MAX_NESTING} deep")
        if attributes.get("rel", "alternate") != "alternate":
            name = ""
        elif name in _PARTS and self._open and attributes.get("href"):
            self._open[-1][1].setdefault(name, attributes["href"])
        self._open.append((name, {}))
        self._text.clear()

    def _end(self, _tag: str) -> None:
        name, parts = self._open.pop()
        if name in _PARTS and self._open and self._text:
            self._open[-1][1].setdefault(name, "".join(self._text))
        elif name in _ENTRIES and (href := parts.get("link" if _ENTRIES[name] is Via.ENTRY else "loc")):
            changed_at = _timestamp(parts.get("lastmod") or parts.get("updated") or "")
            _add(self.entries, SitemapEntry(href, _ENTRIES[name], changed_at))
        self._text.clear()

    @staticmethod
    def _refuse_entities(*_: object) -> NoReturn:
        raise UnreadableError("it declares XML entities, which a sitemap or feed may not")


def _timestamp(text: str) -> float | None:
    try:
        stated = datetime.fromisoformat(text.strip())
        moment = stated.replace(tzinfo=stated.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
    # A bare date may mean any hour of its day, which can be allowed for once the day is over.
    return moment + _DAY if len(text.strip()) == 10 and moment + _DAY < time.time() else moment
