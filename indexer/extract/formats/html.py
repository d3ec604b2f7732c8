"""Extracts an HTML page in one parse: what its head says, its links, and its text."""

from turbohtml import Document

from indexer import AGENT
from indexer.analysis.words import clean
from indexer.errors import UnreadableError
from indexer.extract.conventions import conventions_in
from indexer.extract.formats.html_clutter import find_clutter, remove_icons
from indexer.extract.formats.html_facts import FactReader
from indexer.extract.formats.html_links import read_alternates, read_hints, read_links, refresh_target
from indexer.extract.formats.html_text import extract_text
from indexer.extract.formats.html_tree import parse_page, show_fallbacks
from indexer.extract.formats.pagers import declare_pagers
from indexer.extract.list_outline import without_reruns
from indexer.extract.metadata import declared_language
from indexer.extract.named_fields import selected_fields
from indexer.extract.site_titles import first_part
from indexer.extract.source import MAX_DESCRIPTION, MAX_KEYWORDS, Extraction, Source, one_line
from indexer.extract.structured_data import json_ld_items, stated_site_name
from indexer.model.content import Content
from indexer.model.facts import Facts

_NO_TEXT = "script, style, template, svg:not(:has(text)), svg :is(title, desc, metadata), datalist, rp, rt"
_NOTICE_TAGS = ("email", "email-subject", "notification-date")


def extract_html(source: Source, file_type: str) -> Extraction:
    document = parse_page(source)
    meta = _meta_tags(document)

    def first(*names: str) -> str:
        return next((clean(meta[name][0]) for name in names if name in meta), "")

    root, title_tag = document.root, document.select_one("title:not(svg title)")
    language = (root and (root.attr("lang") or root.attr("xml:lang"))) or first(
        "content-language", "dc.language"
    )
    title = one_line(clean(title_tag.text) if title_tag else "") or one_line(first("og:title", "dc.title"))
    conventions, json_ld = conventions_in(source.body), json_ld_items(document)
    base = document.base_url(source.url) if document.find("base") else source.url
    hints, alternates = read_hints(document, base), read_alternates(document, base)
    document.remove(_NO_TEXT)
    remove_icons(document)
    show_fallbacks(document)
    clutter = find_clutter(document, conventions)
    links = read_links(document, base, source.url)
    declare_pagers(document, links)
    try:
        stated = FactReader(document, source, base, meta, conventions, clutter.comments, json_ld, language)
        fields, unquoted_values = selected_fields(document, source.rules.fields)
        text = extract_text(document, source.rules, clutter)
    except ValueError as error:
        raise UnreadableError(f"a selector in scavo.toml is not valid CSS: {error}") from None
    facts, date = stated.read([stated.title, text.heading, first_part(title)])
    content = Content(
        file_type,
        title=stated.title or title or text.headings.partition("\n")[0],
        description=one_line(first("description", "og:description", "dc.description"), MAX_DESCRIPTION),
        keywords=one_line(
            clean(", ".join([*meta.get("keywords", ()), *meta.get("htdig-keywords", ())])), MAX_KEYWORDS
        ),
        headings=text.headings,
        terms=text.terms,
        alt=text.alt,
        language=declared_language(language),
        passages=text.passages,
        template="\n".join(filter(None, [text.boilerplate, stated.title and title])),
        delimited=text.delimited,
        fields=fields,
        notice={name: one_line(first(f"htdig-{name}")) for name in _NOTICE_TAGS if f"htdig-{name}" in meta},
        navigation_lines=text.navigation_lines,
        unquoted="\n".join(filter(None, [text.unquoted, *unquoted_values])),
        alternates=alternates,
        heading=text.heading,
        title_chosen=bool(stated.title),
        facts=facts if facts != Facts() else None,
        side_page=stated.is_side_page,
        site_name=one_line(first("og:site_name")) or stated_site_name(json_ld),
    )
    robots = (*meta.get("robots", ()), *meta.get(AGENT, ()))
    if "htdig-noindex" in meta:
        robots += ("noindex",)
    if stated.is_search_page:
        links = without_reruns(links, source.url)
    return Extraction(
        content,
        links,
        date,
        robots,
        refresh_target(document, base, source.url),
        hints,
        linked_headings=text.linked_headings,
        is_search_page=stated.is_search_page,
    )


def _meta_tags(document: Document) -> dict[str, list[str]]:
    tags: dict[str, list[str]] = {}
    for tag in document.select("meta"):
        name = tag.attr("name") or tag.attr("property") or tag.attr("http-equiv")
        if not name and tag.closest("body [itemscope]") is None:  # otherwise it may be a comment's
            name = tag.attr("itemprop")
        name, value = (name or "").strip().lower(), tag.attr("content") or ""
        if name and (value or name == "htdig-noindex"):
            tags.setdefault(name, []).append(value)
    return tags
