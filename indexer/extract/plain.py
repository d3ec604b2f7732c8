"""Reads plain text and Markdown."""

from msgspec.structs import replace
from turbohtml.detect import detect

from indexer.analysis.words import tidy
from indexer.content import Content, Passage
from indexer.extract.html import charset_of, read_html
from indexer.extract.source import Reading, Source


def decode(source: Source) -> str:
    declared = charset_of(source.content_type)
    return source.body.decode(
        f"whatwg-{declared}" if declared else detect(source.body).codec or "utf-8", "replace"
    )


def read_plain(source: Source) -> Reading:
    text = tidy(decode(source))
    return Reading(Content("txt", passages=(Passage("", text),) if text else (), delimited=True))


def read_markdown(source: Source) -> Reading:
    from markdown_it import MarkdownIt  # few sites need it, and every worker would pay for the import

    html = MarkdownIt("commonmark").enable("table").render(decode(source))
    reading = read_html(replace(source, body=html.encode(), content_type="text/html; charset=utf-8"))
    return replace(reading, content=replace(reading.content, type="md", delimited=True))
