"""Extracts plain text, CSV and Markdown."""

import re

import turbohtml.detect
from markdown_it import MarkdownIt
from msgspec.structs import replace

from indexer.errors import UnreadableError
from indexer.extract.formats.html import extract_html
from indexer.extract.formats.html_tree import charset_of
from indexer.extract.source import Extraction, Source, document

MAX_LINKS_MB = 16
MAX_NESTING = 100
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
"""A terminal's colour code, in a saved log. It would leave `32m` at the start of a word."""


def decode(body: bytes, content_type: str) -> str:
    """Decodes text as a browser would. A `<meta charset>` that plain text merely quotes must not count."""
    sniffed = turbohtml.parse(
        body.replace(b"<", b" "), encoding=charset_of(content_type), detect_encoding=True
    )
    return _COLOUR.sub("", body.decode(f"whatwg-{sniffed.encoding}", "replace").removeprefix("\ufeff"))


def extract_plain(source: Source, file_type: str) -> Extraction:
    """Extracts text or CSV. No separator is part of a word, so it does not matter which one a CSV file uses."""
    return document(file_type, decode(source.body, source.content_type))


def markdown_as_html(text: str) -> str:
    markdown = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING}).enable("table")
    blocks = markdown.parse(text)
    if any(block.level >= MAX_NESTING - 1 for block in blocks):  # the parser has left out what lies deeper
        raise UnreadableError(f"its quotations or lists are nested more than {MAX_NESTING} deep")
    # A link that is defined once is spelled out wherever it is used.
    attributes = (
        value for block in blocks for token in block.children or () for value in token.attrs.values()
    )
    if sum(len(str(value)) for value in attributes) > len(text) + (MAX_LINKS_MB << 20):
        raise UnreadableError(f"its links expand to more than {MAX_LINKS_MB} MB")
    return str(markdown.renderer.render(blocks, markdown.options, {}))


def extract_markdown(source: Source, file_type: str) -> Extraction:
    return extract_converted(source, markdown_as_html(decode(source.body, source.content_type)), file_type)


def extract_converted(source: Source, html: str, file_type: str) -> Extraction:
    """Extracts the HTML made of a document, to which the selectors for a site's pages do not apply."""
    rules = replace(source.rules, keep="", drop="")
    page = replace(source, body=html.encode(), content_type="text/html; charset=utf-8", rules=rules)
    extraction = extract_html(page, file_type)
    return replace(extraction, content=replace(extraction.content, delimited=True))
