"""Extracts an HTML page in one parse: what its head says, its links, and its text."""

import re
from datetime import datetime

from turbohtml import Document

from indexer import AGENT
from indexer.analysis.words import clean
from indexer.errors import UnreadableError
from indexer.extract.conventions import conventions_in
from indexer.extract.formats.html_clutter import find_clutter, remove_icons
from indexer.extract.formats.html_links import read_alternates, read_hints, read_links, refresh_target
from indexer.extract.formats.html_text import extract_text
from indexer.extract.formats.html_tree import parse_page, show_fallbacks
from indexer.extract.formats.pagers import declare_pagers
from indexer.extract.metadata import declared_language, parse_date
from indexer.extract.named_fields import selected_fields
from indexer.extract.source import MAX_DESCRIPTION, MAX_KEYWORDS, Extraction, Source, one_line
from indexer.model.content import Content

_NO_TEXT = "script, style, template, svg:not(:has(text)), svg :is(title, desc, metadata), datalist, rp, rt"
_NOTICE_TAGS = ("email", "email-subject", "notification-date")
_JSON_LD_DATE = re.compile(r'"date(?:Published|Created|Modified)"\s*:\s*"([^"]+)"')
_DATE_TAGS = (
    *("article:published_time", "datepublished", "date", "dc.date", "dc.date.issued", "dcterms.issued"),
    *("dc.date.created", "dcterms.created", "dcterms.date", "pubdate", "article:modified_time"),
    *("datemodified", "dc.date.modified", "dcterms.modified", "last-modified"),
)


def extract_html(source: Source, file_type: str) -> Extraction:
    document = parse_page(source)
    meta = _meta_tags(document)
    date = _date(document, meta)
    title = document.select_one("title:not(svg title)")
    base = document.base_url(source.url)
    hints, alternates = read_hints(document, base), read_alternates(document, base)
    document.remove(_NO_TEXT)
    remove_icons(document, source.body)
    show_fallbacks(document)
    clutter = find_clutter(document, conventions_in(source.body), source.body)
    links = read_links(document, base, source.url)
    declare_pagers(document, links)
    try:
        fields, unquoted_values = selected_fields(document, source.rules.fields)
        text = extract_text(document, source.rules, clutter)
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
        heading=text.heading,
    )
    robots = (*meta.get("robots", ()), *meta.get(AGENT, ()))
    if "htdig-noindex" in meta:
        robots += ("noindex",)
    return Extraction(content, links, date, robots, refresh_target(document, base, source.url), hints)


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
