"""Parses HTML or XHTML into the tree that a browser without JavaScript shows."""

import re
from contextlib import suppress
from functools import lru_cache
from html import escape
from html.entities import html5

from turbohtml import Document, Element, HTMLParseError, Node, parse, parse_xml

from indexer.extract.file_types import extension, media_type
from indexer.extract.source import Source

_HTDIG_NOINDEX = re.compile(rb"<!--\s*htdig_noindex\s*-->.*?(?:<!--\s*/htdig_noindex\s*-->|\Z)", re.I | re.S)
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)""")
_CDATA_OR_ENTITY = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|&(\w+;)", re.S)
_EMPTY_RAW_TEXT = re.compile(r"<(script|style|title|textarea|iframe)\b([^<>]*)/>")
_ASKS_FOR_SCRIPTS = re.compile(r"javascript|\bscript|\bjs\b|browser|cookie", re.IGNORECASE)
_SHORTEST_FALLBACK, _LONGEST_NOTICE = 30, 400
_MAIN = "main, [role=main]"


@lru_cache(maxsize=64)
def charset_of(content_type: str) -> str | None:
    """The encoding that a Content-Type header names, unless it is one that nobody knows."""
    label = re.search(r"""charset\s*=\s*["']?([\w.:-]+)""", content_type, re.I)
    try:
        return label and parse(b"", encoding=label[1]).encoding
    except LookupError:
        return None


def parse_page(source: Source) -> Document:
    body, encoding = source.body, charset_of(source.content_type)
    media = media_type(source.content_type)
    if media == "application/xhtml+xml" or (media != "text/html" and extension(source.url) == "xhtml"):
        body, encoding = _as_html(body, encoding)
    document = parse(
        _HTDIG_NOINDEX.sub(b" ", body),
        encoding=encoding,
        detect_encoding=True,
        positions=False,
        allow_declarative_shadow_roots=False,
    )
    for template in document.select("template"):
        if template.attr("shadowrootmode") or template.attr("shadowroot"):
            _flatten(template)
    return document


def _as_html(xhtml: bytes, encoding: str | None) -> tuple[bytes, str | None]:
    """Reads XML, and writes it as HTML. Gives that with its encoding. What is not well formed is read as HTML."""
    if not encoding and (declared := _XML_ENCODING.match(xhtml)):
        encoding = charset_of(f"charset={declared[1].decode()}")
    try:
        text = xhtml.decode("utf-16" if xhtml[:2] in (b"\xff\xfe", b"\xfe\xff") else encoding or "utf-8")
    except (UnicodeError, LookupError):
        return xhtml, encoding
    text = _CDATA_OR_ENTITY.sub(_as_plain_xml, text.lstrip("\ufeff \t\r\n"))
    with suppress(HTMLParseError):
        text = parse_xml(text).html
    return _EMPTY_RAW_TEXT.sub(r"<\1\2></\1>", text).encode(), "utf-8"


def _as_plain_xml(found: re.Match[str]) -> str:
    """HTML has no CDATA, and XML knows `&nbsp;` only from a DTD, which is not fetched."""
    if found[2] is None:
        return escape(found[1], quote=False)
    return escape(html5[found[2]]) if found[2] in html5 else found[0]


def _flatten(template: Element) -> None:
    """Puts a declarative shadow root in its template's place, and its host's children in their slots."""
    host = template.parent
    if not isinstance(host, Element):
        return
    slots: dict[str, Element] = {}
    for slot in template.select("slot"):
        if slot.closest("template") in (template, None):
            slots.setdefault(slot.attr("name") or "", slot)
    assigned: dict[Element, list[Node]] = {}
    for child in host.children:
        name = child.attr("slot") or "" if isinstance(child, Element) else ""
        if child != template and name in slots:
            assigned.setdefault(slots[name], []).append(child)
    for slot, children in assigned.items():
        if any(isinstance(child, Element) or child.text.strip() for child in children):
            slot.clear()
            slot.extend(children)
    for content in template.children:
        template.insert_before(*content.children)
    template.extract()


def show_fallbacks(document: Document) -> None:
    """Makes each `<noscript>` that holds content part of the page. One that asks for JavaScript stays apart."""
    fallbacks = list(filter(_holds_content, document.select("noscript")))
    if not fallbacks:
        return
    for fallback in fallbacks:
        fallback.tag = "div"
    for main in document.select(_MAIN):
        if main.text.strip():
            break
        main.tag = "div"  # scripts would have filled it
        main.attrs.pop("role", None)


def _holds_content(fallback: Element) -> bool:
    text = " ".join(fallback.text.split())
    is_notice = len(text) < _LONGEST_NOTICE and _ASKS_FOR_SCRIPTS.search(text)
    return len(text.encode()) >= _SHORTEST_FALLBACK and not is_notice
