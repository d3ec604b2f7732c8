"""What a page's scripts mean for reading it: which pages behave alike, and the routes of a rendered page."""

import re
from urllib.parse import unquote

from msgspec.structs import replace

from indexer.analysis.words import clean
from indexer.extract.source import NO_SNIPPET, Extraction, Source, one_line
from indexer.model.visit import Link
from indexer.urls.identity import fingerprint, page_id, resolve
from indexer.urls.routes import route_of, with_route

RENDERED_TYPE = "text/html; charset=utf-8; rendered=1"
"""The content type of a rendered page. It is stored with the page, so a rebuild knows it too."""
_MAX_BYTES, _MAX_ROUTES = 200_000, 50_000
_SCRIPT = re.compile(rb"<script([^<>]*+)>([^<]{0,20000}+)")
_NOT_CODE = re.compile(
    rb"""type=["']?(?:application/(?:ld\+)?json|text/(?:template|html)|speculationrules)"""
)
_SOURCE = re.compile(rb"""src=["']?(?:[^"'?\s]*/)?([^"'?\s]*)""")
_DRAWING = re.compile(rb"fetch|XMLHttpRequest|ajax|getJSON|innerHTML|\.write|append|import|attachShadow")
_LITERAL = re.compile(rb""""[^"\n]*"|'[^'\n]*'|\d+""")
_EMPTY_BOX = re.compile(rb"<(?:div|[uod]l|table|tbody|section|main|[a-z]++-[a-z-]++)[^<>]{0,300}+(?=>\s*+</)")
_BOX_NAME = re.compile(rb"""^<[a-z-]+|\s(?:id|class)=["']?[a-zA-Z_-]*""")
_ANCHOR_PARAMETER = re.compile(r"\?id=([^&]*)$")
"""How docsify links to a heading."""


def with_script_hints(source: Source, extraction: Extraction) -> Extraction:
    if source.content_type == RENDERED_TYPE:
        hints = replace(extraction.hints, is_rendered=True)
        return replace(extraction, hints=hints, links=(*extraction.links, *_route_links(source)))
    if not extraction.hints.has_scripts or source.url.startswith("file:"):  # a folder is never rendered
        return extraction
    return replace(extraction, hints=replace(extraction.hints, script_group=_script_group(source.body)))


def _script_group(body: bytes) -> int:
    """A hash of a page's scripts, and of the empty elements that they could fill. It is 0 if all are only data.

    It only groups pages for sampling, so patterns will do, which cost a tenth of a parse.
    """
    if len(body) > _MAX_BYTES:
        body = body[: _MAX_BYTES // 2] + body[-_MAX_BYTES // 2 :]
    scripts = _SCRIPT.findall(body)
    running = [(tag, code) for tag, code in scripts if not _NOT_CODE.search(tag)]
    if scripts and not running:
        return 0
    marks = {b"".join(_BOX_NAME.findall(box)) for box in set(_EMPTY_BOX.findall(body))} - {b"<div"}
    for tag, code in running:
        if source := _SOURCE.search(tag):
            marks.add(source[1])
        elif _DRAWING.search(code):
            marks.add(_LITERAL.sub(b"", code))
    return fingerprint(b"\n".join(sorted(marks)))


def _route_links(source: Source) -> list[Link]:
    """The links to routes. Only those of a rendered page count: elsewhere, nothing shows that `#/` is a route."""
    if b"#/" not in source.body and b"#!/" not in source.body:
        return []
    from indexer.extract.formats.html_links import link_text  # late, as in `indexer.extract.registry`
    from indexer.extract.formats.html_tree import parse_page

    document = parse_page(source)
    base, ids = document.base_url(source.url), {each.attr("id") for each in document.select("[id]")}
    own_route = _ANCHOR_PARAMETER.sub("", route_of(source.url)) or "#/"
    texts: dict[str, dict[str, None]] = {}
    for link in document.select("a[href*='#']:not([rel*=nofollow i])")[:_MAX_ROUTES]:
        href = link.attr("href") or ""
        route = route_of(href)
        anchor = _ANCHOR_PARAMETER.search(route)
        is_to_a_heading = anchor and route[: anchor.start()] == own_route and unquote(anchor[1]) in ids
        if route and not is_to_a_heading and (url := resolve(href, base)):
            is_quotable = not (link.closest(NO_SNIPPET) or link.select_one(NO_SNIPPET))
            texts.setdefault(with_route(url, href), {})[one_line(link_text(link)) if is_quotable else ""] = (
                None
            )
    links = {page_id(url): (url, clean("\n".join(filter(None, each)))) for url, each in texts.items()}
    links.pop(page_id(source.url), None)
    return [Link(key, url, text) for key, (url, text) in links.items() if route_of(url)]
