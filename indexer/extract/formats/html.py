"""Extracts an HTML page in one parse: what its head says, its links, and its text."""

import re
from collections import defaultdict
from datetime import datetime
from functools import lru_cache

from turbohtml import Document, Element, parse

from indexer import AGENT
from indexer.analysis.words import clean
from indexer.errors import UnreadableError
from indexer.extract.formats.html_sign_in import sign_in_hints
from indexer.extract.formats.html_text import extract_text
from indexer.extract.formats.pagers import declare_pagers
from indexer.extract.metadata import declared_language, parse_date
from indexer.extract.named_fields import selected_fields
from indexer.extract.source import MAX_DESCRIPTION, MAX_KEYWORDS, NO_SNIPPET, Extraction, Source, one_line
from indexer.model.content import Content
from indexer.model.locales import locale_number
from indexer.model.visit import Hints, Link
from indexer.urls.identity import folder_of, page_id, resolve
from indexer.urls.local_links import resolve_link

_NO_TEXT = "script, style, template, svg:not(:has(text)), svg :is(title, desc, metadata), datalist, rp, rt"
_NOTICE_TAGS = ("email", "email-subject", "notification-date")
_LINK_TAGS = ("a", "area", "frame", "iframe")
MAX_LINKS = 50_000
_MAX_FEEDS = 20
_MAX_ALTERNATES = 300
_TEXTS_PER_LINK = 200
_HTDIG_NOINDEX = re.compile(rb"<!--\s*htdig_noindex\s*-->.*?(?:<!--\s*/htdig_noindex\s*-->|\Z)", re.I | re.S)
_JSON_LD_DATE = re.compile(r'"date(?:Published|Created|Modified)"\s*:\s*"([^"]+)"')
_DATE_TAGS = (
    *("article:published_time", "datepublished", "date", "dc.date", "dc.date.issued", "dcterms.issued"),
    *("dc.date.created", "dcterms.created", "dcterms.date", "pubdate", "article:modified_time"),
    *("datemodified", "dc.date.modified", "dcterms.modified", "last-modified"),
)


def charset_of(content_type: str) -> str | None:
    """The encoding that a Content-Type header names, unless it is one that nobody knows."""
    label = re.search(r"""charset\s*=\s*["']?([\w.:-]+)""", content_type, re.I)
    try:
        return label and parse(b"", encoding=label[1]).encoding
    except LookupError:
        return None


def extract_html(source: Source, file_type: str) -> Extraction:
    document = parse(
        _HTDIG_NOINDEX.sub(b" ", source.body),
        encoding=charset_of(source.content_type),
        detect_encoding=True,
        positions=False,
    )
    meta = _meta_tags(document)
    date = _date(document, meta)
    title = document.select_one("title:not(svg title)")
    base = document.base_url(source.url)
    hints, alternates = _hints(document, base), _alternates(document, base)
    document.remove(_NO_TEXT)
    links = _links(document, base, source.url)
    declare_pagers(document, links)
    try:
        fields, unquoted_values = selected_fields(document, source.rules.fields)
        text = extract_text(document, source.rules)
    except ValueError as error:
        raise UnreadableError(f"a selector in scavo.toml is not valid CSS: {error}") from None

    def first(*names: str) -> str:
        return next((clean(meta[name][0]) for name in names if name in meta), "")

    root = document.root
    language = root and (root.attr("lang") or root.attr("xml:lang"))
    content = Content(
        file_type,
        title=one_line(clean(title.text) if title else "")
        or one_line(first("og:title"))
        or text.headings.partition("\n")[0],
        description=one_line(first("description", "og:description", "dc.description"), MAX_DESCRIPTION),
        keywords=one_line(
            clean(", ".join([*meta.get("keywords", ()), *meta.get("htdig-keywords", ())])), MAX_KEYWORDS
        ),
        headings=text.headings,
        terms=text.terms,
        alt=text.alt,
        language=declared_language(language or first("content-language", "dc.language")),
        passages=text.passages,
        template=text.boilerplate,
        delimited=text.delimited,
        fields=fields,
        notice={name: one_line(first(f"htdig-{name}")) for name in _NOTICE_TAGS if f"htdig-{name}" in meta},
        navigation_lines=text.navigation_lines,
        unquoted="\n".join(filter(None, [text.unquoted, *unquoted_values])),
        alternates=alternates,
    )
    robots = (*meta.get("robots", ()), *meta.get(AGENT, ()))
    if "htdig-noindex" in meta:
        robots += ("noindex",)
    return Extraction(content, links, date, robots, _refresh(document, base, source.url), hints)


def _meta_tags(document: Document) -> dict[str, list[str]]:
    tags: dict[str, list[str]] = {}
    for tag in document.iter_elements("meta"):
        name = tag.attr("name") or tag.attr("property") or tag.attr("http-equiv") or tag.attr("itemprop")
        name, value = (name or "").strip().lower(), tag.attr("content") or ""
        if name and (value or name == "htdig-noindex"):
            tags.setdefault(name, []).append(value)
    return tags


def _date(document: Document, meta: dict[str, list[str]]) -> datetime | None:
    """The date of publication, or else of modification. Several `<time>`s are taken for other pages' dates."""
    stated: list[str | None] = [meta[name][0] for name in _DATE_TAGS if name in meta]
    for script in document.iter_elements("script"):
        if script.attr("type") == "application/ld+json":
            found = sorted(_JSON_LD_DATE.finditer(script.text), key=lambda match: "Modified" in match[0])
            stated += [match[1] for match in found]
    times = list(document.iter_elements("time"))
    stated += [
        time.attr("datetime")
        for time in times
        if len(times) == 1 or "pubdate" in time.attrs or time.attr("itemprop") == "datePublished"
    ]
    return next(filter(None, map(parse_date, stated)), None)


def _hints(document: Document, base: str) -> Hints:
    canonical = None
    feeds = []
    has_scripts = False
    for element in document.iter_elements(("link", "script")):
        kind, relations = (element.attr("type") or "").lower(), (element.attr("rel") or "").lower().split()
        if "canonical" in relations:
            canonical = canonical or resolve(element.attr("href") or "", base)
        elif "alternate" in relations and kind in ("application/rss+xml", "application/atom+xml"):
            feeds.append(resolve(element.attr("href") or "", base))
        has_scripts = has_scripts or element.tag == "script"
    sign_in = sign_in_hints(document)
    return Hints(
        canonical,
        tuple(filter(None, feeds))[:_MAX_FEEDS],
        sign_in.asks_for_password,
        has_scripts,
        is_sign_in_page=sign_in.is_sign_in_page,
    )


def _alternates(document: Document, base: str) -> tuple[tuple[str, str], ...]:
    """The page in other languages. `x-default` and the like name no language."""
    links = (document.find("head") or document).select("link[rel~=alternate i][hreflang][href]")
    found = (
        ((link.attr("hreflang") or "").strip().lower(), resolve(link.attr("href") or "", base))
        for link in links[:_MAX_ALTERNATES]
    )
    return tuple((tag, url) for tag, url in found if url and locale_number(tag))


def _refresh(document: Document, base: str, url: str) -> str | None:
    """The target of an immediate meta refresh. A page that waits has something to say, and is no redirect."""
    delay, target = document.meta_refresh(base) or (1, "")
    destination = resolve_link(target, base, url.startswith("file:")) if delay == 0 else None
    return destination if destination != url else None


def _links(document: Document, base: str, url: str) -> tuple[Link, ...]:
    """Collects the links. Also removes permalink signs (¶, #, §), which would end up in snippets.

    A link's text may become its target's title, so one that `data-nosnippet` touches has none.
    """
    unquoted: set[Element | None] = set()
    for marked in document.select(NO_SNIPPET):
        unquoted.update([marked, marked.closest("a")], marked.iter_elements(_LINK_TAGS))
    by_href: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for element in list(document.iter_elements(_LINK_TAGS)):
        href = element.attr("href")
        if href is None and (href := element.attr("src")) is None:
            continue
        if href.startswith("#"):
            if element.text.strip() in ("¶", "#", "§", "🔗"):
                element.clear()
        elif "nofollow" not in (element.attr("rel") or "").lower():
            text = "" if unquoted and element in unquoted else element.to_text() or _label(element)
            by_href[href.partition("#")[0]][text] = None
            if len(by_href) > MAX_LINKS:
                raise UnreadableError(f"it links to more than {MAX_LINKS:,} pages")

    by_id: dict[int, tuple[str, dict[str, None]]] = {}
    folder, is_local = folder_of(base), url.startswith("file:")
    for href, texts in by_href.items():
        # Other links mean the same on every page of a folder, and sites repeat theirs.
        found = _target(href, base if href.lstrip()[:1] in "?" else folder, is_local)
        if found and (first := by_id.setdefault(found[0], (found[1], texts))[1]) is not texts:
            first.update(texts)
    by_id.pop(page_id(url), None)
    return tuple([Link(key, target, _link_text(*texts)) for key, (target, texts) in by_id.items()])


@lru_cache(maxsize=1 << 14)
def _target(href: str, base: str, is_local: bool) -> tuple[int, str] | None:
    target = resolve_link(href, base, is_local)
    return (page_id(target), target) if target else None


def _label(link: Element) -> str:
    image = link.find("img")
    return link.attr("aria-label") or (image or link).attr("alt") or link.attr("title") or ""


@lru_cache(maxsize=1 << 12)
def _link_text(*texts: str) -> str:
    return clean("\n".join(filter(None, map(one_line, texts[:_TEXTS_PER_LINK]))))
