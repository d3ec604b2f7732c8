"""Reads plain text, CSV and Markdown."""

import re

import turbohtml.detect
from msgspec.structs import replace

from indexer.errors import UnreadableError
from indexer.extract.formats.html import charset_of, read_html
from indexer.extract.source import Extraction, Source, document

MAX_LINKS_MB = 16
MAX_NESTING = 100
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
"""A terminal's, in a saved log. It would leave `32m` at the start of a word."""


def decode(body: bytes, content_type: str) -> str:
    """As a browser would. A `<meta charset>` that plain text merely quotes must not count."""
    sniffed = turbohtml.parse(
        body.replace(b"<", b" "), encoding=charset_of(content_type), detect_encoding=True
    )
    return _COLOUR.sub("", body.decode(f"whatwg-{sniffed.encoding}", "replace").removeprefix("\ufeff"))


def read_plain(source: Source) -> Extraction:
    return document("txt", decode(source.body, source.content_type))


def read_csv(source: Source) -> Extraction:
    """No separator is part of a word, so it need not be known which one the file uses."""
    return document("csv", decode(source.body, source.content_type))


def markdown_as_html(text: str) -> str:
    from markdown_it import MarkdownIt  # few sites need it, and every worker would pay for the import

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


def read_markdown(source: Source) -> Extraction:
    return read_converted(source, markdown_as_html(decode(source.body, source.content_type)), "md")


def read_converted(source: Source, html: str, file_type: str) -> Extraction:
    """Reads the HTML made of a document, to which the selectors for a site's pages do not apply."""
    rules = replace(source.rules, keep="", drop="")
    reading = read_html(
        replace(source, body=html.encode(), content_type="text/html; charset=utf-8", rules=rules)
    )
    return replace(reading, content=replace(reading.content, type=file_type, delimited=True))
