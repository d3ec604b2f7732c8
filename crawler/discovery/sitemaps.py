"""Reads sitemaps (sitemaps.org: XML, indexes, text, gzip) and RSS and Atom feeds. Runs in worker processes."""

import re
import time
import zlib
from collections.abc import Iterable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple, NoReturn
from xml.parsers import expat

from w3lib.encoding import http_content_type_encoding, read_bom, resolve_encoding

from indexer.errors import UnreadableError
from indexer.extract.metadata import page_date, parse_date
from indexer.model.visit import FrontierEntry, Via
from indexer.urls.identity import absolute, origin_of, resolve

MAX_BYTES = 52 << 20
"""The protocol allows 50 MB."""
MAX_ENTRIES = 200_000
"""The protocol allows 50,000."""
MAX_NESTING = 100
_ROOTS = ("urlset", "sitemapindex", "rss", "feed", "RDF")
_OPENING = re.compile(rf"<(?:\w+:)?({'|'.join(_ROOTS)}|html|HTML)\b".encode())
_ENTRIES = {"url": Via.LINK, "sitemap": Via.SITEMAP, "item": Via.ENTRY, "entry": Via.ENTRY}
_PARTS = ("loc", "link", "guid", "lastmod", "updated", "modified", "pubDate", "published", "date")
_DATES = _PARTS[3:]
"""That of the last change comes first."""
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_BARE_AMPERSAND = re.compile(rb"&(?!#?\w+;)")
_LINE = re.compile(rb"[^\r\n]+")
_DAY = 86400


class SitemapEntry(NamedTuple):
    url: str
    via: Via
    changed_at: float | None = None
    date: int | None = None
    """The date to show for the page: that of its publication, if the entry has one."""


def may_be_sitemap(entry: FrontierEntry, content_type: str) -> bool:
    is_xml = "xml" in content_type and not any(other in content_type for other in ("html", "office", "svg"))
    is_named_so = entry.is_start and "sitemap" in entry.url.rpartition("/")[2]
    return entry.via is Via.SITEMAP or is_xml or is_named_so


def read_listing(
    body: bytes, url: str, may_be_text: bool, content_type: str = ""
) -> list[SitemapEntry] | None:
    """What a sitemap or feed lists, or None if the body is neither. Servers get names and types wrong.

    A damaged one is refused whole, since the pages that it has lost would count as no longer listed.
    """
    body = _in_utf8(_unpacked(body), content_type).lstrip()
    if may_be_text and body.startswith((b"http://", b"https://")):
        listed: list[SitemapEntry] = []
        for line in _LINE.finditer(body):
            _add(listed, SitemapEntry(line[0].decode(errors="replace"), Via.LINK))
        return _resolved(listed)
    opening = _OPENING.search(body[:4096])
    if not opening or opening[1].lower() == b"html":
        return None
    if b"<![CDATA[" not in body:
        body = _BARE_AMPERSAND.sub(b"&amp;", body)  # the commonest fault of home-made sitemaps
    sitemap = _XmlSitemap(body, url)
    if sitemap.root not in _ROOTS or (sitemap.root == "RDF" and not sitemap.entries):
        return None
    return _resolved(sitemap.entries)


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


def _in_utf8(body: bytes, content_type: str) -> bytes:
    """Expat reads no encoding with several bytes to a letter, such as Shift_JIS, apart from Unicode's."""
    encoding, mark = read_bom(body)
    if not encoding and (declared := _DECLARED_ENCODING.match(body)):
        encoding = resolve_encoding(declared[1].decode())
        encoding = "utf-8" if encoding and encoding.startswith("utf") else encoding  # its bytes were ASCII
    body = body.removeprefix(mark or b"")
    if encoding != "utf-8":
        try:
            text = body.decode(encoding or "utf-8", "replace" if encoding else "strict")
        except (UnicodeError, LookupError):
            encoding = http_content_type_encoding(content_type)
            return body.decode(encoding, "replace").encode() if encoding else body
        return text.encode()
    return body


def _add(entries: list[SitemapEntry], entry: SitemapEntry) -> None:
    if len(entries) == MAX_ENTRIES:
        raise UnreadableError(f"it lists more than {MAX_ENTRIES:,} addresses")
    entries.append(entry)


def _resolved(entries: list[SitemapEntry]) -> list[SitemapEntry]:
    return [entry._replace(url=url) for entry in entries if (url := resolve(entry.url))]


def _joined(base: str, href: str) -> str:
    """Leaves a full address as it is, which saves time in a large sitemap."""
    href = href.strip()
    return href if href.startswith(("https://", "http://")) else absolute(href, base) or ""


class _XmlSitemap:
    """Collects the entries, and keeps no tree. It ignores prefixes, because sitemaps get namespaces wrong."""

    def __init__(self, body: bytes, url: str) -> None:
        self.root = ""
        self.entries: list[SitemapEntry] = []
        self._open: list[tuple[str, dict[str, str]]] = []
        """Each open element's name, and what its children have said."""
        self._bases = [url]
        """The document's address, and each open element's `xml:base`."""
        self._text: list[str] = []
        parser = expat.ParserCreate("utf-8")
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
        base = self._bases[-1]
        self._bases.append(_joined(base, attributes["xml:base"]) if "xml:base" in attributes else base)
        if attributes.get("rel", "alternate") != "alternate" or attributes.get("isPermaLink") == "false":
            name = ""
        elif name in _PARTS and self._open and attributes.get("href"):
            self._open[-1][1].setdefault(name, _joined(self._bases[-1], attributes["href"]))
        self._open.append((name, {}))
        self._text.clear()

    def _end(self, _tag: str) -> None:
        name, parts = self._open.pop()
        base = self._bases.pop()
        if name in _PARTS and self._open and (text := "".join(self._text).strip()):
            # A guid is a permalink unless it says otherwise, but many are mere numbers.
            self._open[-1][1].setdefault(name, _joined(base, text) if name in ("loc", "link") else text)
        elif name in _ENTRIES:
            is_in_feed = _ENTRIES[name] is Via.ENTRY
            if href := (parts.get("link") or parts.get("guid")) if is_in_feed else parts.get("loc"):
                dates = [parts[date] for date in _DATES if date in parts] or [""]
                shown = page_date(parse_date(dates[-1]), None) if dates[-1] else None
                _add(self.entries, SitemapEntry(href, _ENTRIES[name], _timestamp(dates[0]), shown))
        self._text.clear()

    @staticmethod
    def _refuse_entities(*_: object) -> NoReturn:
        raise UnreadableError("it declares XML entities, which a sitemap or feed may not")


def _timestamp(text: str) -> float | None:
    """Reads a date of ISO 8601, or of RFC 822 as RSS has it."""
    try:
        stated = datetime.fromisoformat(text) if text[:4].isdigit() else parsedate_to_datetime(text)
        moment = stated.replace(tzinfo=stated.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
    # A bare date may mean any hour of its day, which can be allowed for once the day is over.
    return moment + _DAY if len(text) == 10 and moment + _DAY < time.time() else moment


def sitemaps_of_site(start: FrontierEntry, named_by_robots: Iterable[str]) -> list[str]:
    """Those that robots.txt names; or else the usual address, if the crawl is of the whole host."""
    named = list(filter(None, (resolve(url, start.url) for url in named_by_robots)))
    is_whole_host = start.root == f"{origin_of(start.url)}/"
    return [f"{start.root}sitemap.xml"] if is_whole_host and not named else named
