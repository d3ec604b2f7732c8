"""Reads a fetched page or a file into a visit for the store. Runs in worker processes."""

import mimetypes
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from msgspec import msgpack
from msgspec.structs import replace

from indexer.analysis.words import clean
from indexer.compression import compress
from indexer.errors import UnreadableError
from indexer.extract.dates import page_date
from indexer.extract.directives import header_directives
from indexer.extract.html import read_html
from indexer.extract.languages import with_detected_language
from indexer.extract.plain import read_markdown, read_plain
from indexer.extract.recipe import recipe_of
from indexer.extract.source import Reading, Source, one_line
from indexer.urls.identity import fingerprint
from indexer.visits import Copy, Outcome, Visit

_READERS: dict[str, Callable[[Source], Reading]] = {
    "text/html": read_html,
    "application/xhtml+xml": read_html,
    "text/plain": read_plain,
    "text/markdown": read_markdown,
}


def read(source: Source) -> Visit:
    visit = Visit(
        source.url,
        Outcome.KEPT,
        status=source.status,
        etag=source.etag,
        last_modified=source.last_modified,
        robots=source.robots,
        private=source.private,
    )
    media_type = _media_type(source)
    if media_type not in _READERS:
        return replace(visit, outcome=Outcome.SKIPPED, reason=f"Scavo does not read {media_type}")
    try:
        reading = _READERS[media_type](source)
    except UnreadableError as error:
        return replace(visit, outcome=Outcome.FAILED, reason=str(error))
    if reading.redirect:
        return replace(visit, outcome=Outcome.REDIRECT, reason="meta refresh", redirect=reading.redirect)

    robots = reading.robots | header_directives(source.robots)
    copy = Copy(
        original=compress(source.body),
        content_type=source.content_type,
        size=len(source.body),
        content=b"",
        digest=None,
        date=page_date(reading.date, source.last_modified),
        recipe=recipe_of(source.rules),
    )
    visit = replace(visit, links=() if "nofollow" in robots else reading.links, hints=reading.hints)
    if "noindex" in robots:
        return replace(visit, outcome=Outcome.NOINDEX, reason="the page asks not to be indexed", copy=copy)

    content = reading.content if reading.content.language else with_detected_language(reading.content)
    # Pages are the same if their own text is: menus mark the current page, and footers hold clocks.
    own = replace(content, template="") if content.passages else content
    digest = fingerprint(msgpack.encode((own, source.private)))
    content = replace(content, title=content.title or _file_name(source.url))
    return replace(visit, copy=replace(copy, content=compress(msgpack.encode(content)), digest=digest))


def _media_type(source: Source) -> str:
    declared = source.content_type.partition(";")[0].strip().lower()
    if declared not in ("", "application/octet-stream", "text/plain"):
        return declared
    return _type_by_name(urlsplit(source.url).path.rpartition("/")[2]) or declared or "text/html"


@lru_cache(maxsize=1024)
def _type_by_name(name: str) -> str | None:
    return "text/markdown" if name.lower().endswith((".md", ".markdown")) else mimetypes.guess_type(name)[0]


def _file_name(url: str) -> str:
    parts = urlsplit(url)
    return one_line(clean(unquote(parts.path.rstrip("/").rpartition("/")[2]))) or parts.netloc
