"""Reads where an HTML page leads: its links, translations, feeds, canonical address and meta refresh."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from urllib.parse import quote

from turbohtml import Document, Element, Node, Text

from indexer.analysis.words import clean
from indexer.errors import UnreadableError
from indexer.extract.formats.html_sign_in import sign_in_hints
from indexer.extract.headers import is_followed
from indexer.extract.source import NO_SNIPPET, one_line
from indexer.model.locales import locale_number
from indexer.model.visit import Hints, Link
from indexer.urls.identity import MAX_URL_LENGTH, folder_of, page_id, resolve
from indexer.urls.local_links import resolve_link

_LINK_TAGS = ("a", "area", "frame", "iframe", "embed", "object")
_BLOCKS = ("div", "p", "li", "h1", "h2", "h3", "h4", "h5", "h6", "td", "th", "dt", "dd", "figcaption")
_WITH_LAYOUT = "a:has(:not(span, code, b, strong, i, em, tt, img))"
"""The text of any other link needs no renderer."""
_PLAIN_PATH = re.compile(r"(/|(?:\.\./)*+)((?:[\w~-][\w.~-]*+/?)++)", re.ASCII)
"""Most links: the way to a folder, and a rest that resolving would leave as it is."""
MAX_LINKS = 50_000
_MAX_FEEDS = 20
_MAX_ALTERNATES = 300
_TEXTS_PER_LINK = 200


def read_hints(document: Document, base: str) -> Hints:
    canonical = None
    feeds = []
    for element in document.select("link:is([rel*=canonical i], [rel*=alternate i])"):
        kind, relations = (element.attr("type") or "").lower(), (element.attr("rel") or "").lower().split()
        if "canonical" in relations:
            canonical = canonical or resolve(element.attr("href") or "", base)
        elif "alternate" in relations and kind in ("application/rss+xml", "application/atom+xml"):
            feeds.append(resolve(element.attr("href") or "", base))
    sign_in = sign_in_hints(document)
    return Hints(
        canonical,
        tuple(filter(None, feeds))[:_MAX_FEEDS],
        sign_in.asks_for_password,
        document.find("script") is not None,
        is_sign_in_page=sign_in.is_sign_in_page,
    )


def read_alternates(document: Document, base: str) -> tuple[tuple[str, str], ...]:
    """The page in other languages. `x-default` and the like name no language."""
    links = (document.find("head") or document).select("link[rel~=alternate i][hreflang][href]")
    found = (
        ((link.attr("hreflang") or "").strip().lower(), resolve(link.attr("href") or "", base))
        for link in links[:_MAX_ALTERNATES]
    )
    return tuple((tag, url) for tag, url in found if url and locale_number(tag))


def refresh_target(document: Document, base: str, url: str) -> str | None:
    """The target of an immediate meta refresh. A page that waits has something to say, and is no redirect."""
    if document.select_one("meta[http-equiv*=refresh i]") is None:
        return None
    delay, target = document.meta_refresh(base) or (1, "")
    destination = resolve_link(target, base, url.startswith("file:")) if delay == 0 else None
    return destination if destination != url else None


def read_links(document: Document, base: str, url: str) -> tuple[Link, ...]:
    """Collects the links. Also removes permalink signs (¶, #, §), which would end up in snippets.

    A link's text may become its target's title, so one that `data-nosnippet` touches has none.
    """
    unquoted: set[Element | None] = set()
    for marked in document.select(NO_SNIPPET):
        unquoted.update([marked, marked.closest("a")], marked.iter_elements(_LINK_TAGS))
    with_layout = set(document.select(_WITH_LAYOUT))
    by_href: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for element in list(document.iter_elements(_LINK_TAGS)):
        href = element.attr("href")
        if href is None and (href := element.attr("src") or element.attr("data")) is None:
            continue
        if href.startswith("#"):
            if element.text.strip() in ("¶", "#", "§", "🔗"):
                element.clear()
        elif not (relations := element.attr("rel")) or "nofollow" not in relations.lower():
            if unquoted and element in unquoted:
                text = ""
            elif element in with_layout or element.tag != "a":
                text = link_text(element)
            else:
                text = " ".join(element.text.split()) or link_text(element)
            by_href[href.partition("#")[0]][text] = None
    if len(by_href) > MAX_LINKS:
        raise UnreadableError(f"it links to more than {MAX_LINKS:,} pages")
    for href in _unseen_links(document, base):
        by_href.setdefault(href.partition("#")[0], {})

    by_id: dict[int, tuple[str, dict[str, None]]] = {}
    folder, is_local = folder_of(base) or base, url.startswith("file:")
    for href, texts in by_href.items():
        if not href.isascii():
            href = _with_encoded_query(href, document.encoding)
        # Other links mean the same on every page of a folder, and sites repeat theirs.
        found = _target(href, base if href.lstrip()[:1] in "?" else folder, is_local)
        if found and (first := by_id.setdefault(found[0], (found[1], texts))[1]) is not texts:
            first.update(texts)
    by_id.pop(page_id(url), None)
    return tuple([Link(key, target, _link_text(*texts)) for key, (target, texts) in by_id.items()])


@lru_cache(maxsize=1 << 14)
def _target(href: str, base: str, is_local: bool) -> tuple[int, str] | None:
    plain = _PLAIN_PATH.fullmatch(href)
    if plain and (folder := _folder(plain[1] or "./", base, is_local)) and folder.endswith("/"):
        target = folder + plain[2] if len(folder) + len(plain[2]) <= MAX_URL_LENGTH else None
    else:
        target = resolve_link(href, base, is_local)
    return (page_id(target), target) if target else None


_folder = lru_cache(maxsize=1 << 8)(resolve_link)


def _unseen_links(document: Document, base: str) -> Iterator[str]:
    """The pages that `<link>` names, and the target of a refresh after any delay."""
    head = document.find("head") or document
    for link in islice(head.iter_elements("link"), _MAX_ALTERNATES + _MAX_FEEDS):
        relations, href = (link.attr("rel") or "").lower().split(), link.attr("href")
        if href and is_followed(relations, link.attr("hreflang") or ""):
            yield href
    may_refresh = head.select_one("meta[http-equiv=refresh i]") is not None
    if may_refresh and (refresh := document.meta_refresh(base)) and refresh[1] != base:
        yield refresh[1]


def _with_encoded_query(href: str, page_encoding: str | None) -> str:
    """A browser sends a query in the encoding of the page, and a letter that this lacks as `&#NUMBER;`."""
    from w3lib.encoding import resolve_encoding  # late, since few pages need it

    path, mark, query = href.partition("?")
    encoding = resolve_encoding(page_encoding or "utf-8")
    if not encoding or encoding.startswith("utf"):
        return href
    letters = (
        each if each.isascii() else quote(each.encode(encoding, "xmlcharrefreplace")) for each in query
    )
    return path + mark + "".join(letters)


def link_text(link: Element) -> str:
    """What an `<object>` holds is for browsers that cannot show it."""
    if link.tag != "object" and (text := _shown_text(link)):
        return text
    image = link.find("img")
    return link.attr("aria-label") or (image or link).attr("alt") or link.attr("title") or ""


def _shown_text(link: Element) -> str:
    inner: Node = link
    while len(inner) == 1:
        inner = inner[0]
    if isinstance(inner, Text):
        return " ".join(inner.data.split())
    if not (blocks := list(link.iter_elements(_BLOCKS))):
        return " ".join(link.to_text().split())
    for block in blocks:  # the spaces stay, since the renderer would run blocks in a `<span>` together
        block.insert_before(Text(" "))
        block.insert_after(Text(" "))
    for line_break in list(link.iter_elements("br")):
        line_break.insert_after(Text(" "))
    return " ".join(link.text.split())


@lru_cache(maxsize=1 << 12)
def _link_text(*texts: str) -> str:
    return clean("\n".join(filter(None, map(one_line, texts[:_TEXTS_PER_LINK]))))
