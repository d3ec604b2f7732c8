"""Reads one page out of the index. So it is there for exactly those whose searches can find it."""

from msgspec import Struct
from msgspec.structs import asdict

from indexer.engines.protocol import FilteredReader
from indexer.index.stored_fields import StoredFields
from indexer.model.document import Record
from indexer.model.filters import page_label
from indexer.query.tree import All, Query
from indexer.search.hits import date_of
from indexer.search.site_names import SiteNames
from indexer.urls.subtrees import own_subtree, typed_page

MIN_LIMIT, DEFAULT_LIMIT, MAX_LIMIT = 100, 100 << 10, 1 << 20
"""Bytes of text in one answer."""
MAX_OFFSET = 10**10
NO_SUCH_PAGE = "There is no such page in the index, or you may not see it."


class PageText(Struct, frozen=True, omit_defaults=True):
    """A page as it was last indexed."""

    url: str
    title: str
    text: str
    """Plain text without the site's menus, one paragraph a line. A long one comes in parts."""
    next_offset: int | None
    """The `offset` of the next part, or null if this is the last."""
    description: str
    type: str
    language: str | None
    date: str | None
    size: int
    """Of the original, in bytes."""
    fields: dict[str, str]
    """Its named fields. Several values are one a line."""
    max_snippet: int | None = None
    """Present if the page limits how much of it may be shown: `text` and `description` have no more characters."""
    site: str = ""
    """The name of its site."""
    kind: str = ""
    author: str = ""
    image: str = ""
    starts: str = ""
    ends: str = ""
    details: dict[str, str] = {}
    thumbnail: str = ""


def page_text(
    reader: FilteredReader, site_names: SiteNames, typed: str, offset: int, limit: int
) -> PageText | None:
    """None if the reader has no such page. `offset` and `limit` count the bytes of its text in UTF-8."""
    if not (found := _find(reader, typed_page(typed.strip()))):
        return None
    url, stored, record = found
    description = record.description
    if record.max_snippet is None:
        text, next_offset = _part(stored, offset, limit)
    else:  # always the same opening, or the parts could be put together
        room = min(record.max_snippet, MAX_LIMIT)
        opening = stored.body(stored.preamble_size, stored.preamble_size + 4 * room + 4)
        text, next_offset = _whole_words(opening.decode(errors="ignore"), room), None
        description = _whole_words(description, room - len(text))
    return PageText(
        url=url,
        title=record.title,
        text=text,
        next_offset=next_offset,
        description=description,
        type=record.type,
        language=record.language or None,
        date=date_of(record),
        size=record.size,
        fields=record.fields,
        max_snippet=record.max_snippet,
        site=site_names.of_page(url),
        thumbnail=record.thumbnail,
        **(asdict(record.facts) if record.facts else {}),
    )


def _find(reader: FilteredReader, url: str) -> tuple[str, StoredFields, Record] | None:
    """The page at this very URL, or else at one that differs in its scheme or a final slash."""
    place = own_subtree(url)
    pages = reader.match(Query(All(()), terms=())).visible_labelled(page_label(place))
    spellings = [
        (each, stored, record)
        for stored in map(pages.matching.context.snapshot.stored, pages.documents.tolist())
        for record in [stored.record()]
        for each in record.urls
        if own_subtree(each) == place
    ]
    return min(spellings, key=lambda spelling: (spelling[0] != url, spelling[0]), default=None)


def _part(stored: StoredFields, offset: int, limit: int) -> tuple[str, int | None]:
    """It ends after a line or a word if it can. The parts, joined, are the whole text."""
    data = stored.body(offset, offset + limit + 1) if offset < stored.size else b""
    if len(data) <= limit:
        return data.decode(errors="ignore"), None
    stop = (
        data.rfind(b"\n", limit // 2, limit) + 1
        or data.rfind(b" ", limit // 2, limit) + 1
        or character_start(data, limit)
    )
    return data[:stop].decode(errors="ignore"), offset + stop


def character_start(data: bytes, at: int) -> int:
    """The first byte of the UTF-8 character that has this byte."""
    while 0 < at < len(data) and data[at] & 0xC0 == 0x80:
        at -= 1
    return at


def _whole_words(text: str, room: int) -> str:
    """Text in a script without spaces is cut anywhere."""
    if len(text) <= room:
        return text
    stop = max(text.rfind(" ", 0, room + 1), text.rfind("\n", 0, room + 1))
    return text[: stop if stop > room // 2 else 0 if text[:room].isascii() else room]
