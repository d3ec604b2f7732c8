"""Recognises a page that only lists others, once its site's boilerplate is gone.

A *hub* is a list with a name of its own, such as a department's page or a manual's chapter. An *archive* is one
that software makes in numbers: by tag, author or date, a later page, another order, a folder index.
"""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from msgspec.structs import replace

from indexer.extract.list_outline import MAX_OWN, TEASER
from indexer.model.content import Content, ListOutline
from indexer.model.filters import ARCHIVE, LISTING
from indexer.urls.identity import fingerprint
from indexer.urls.list_addresses import PAGE_WORDS, ListAddress, list_address

_MIN_ITEMS = 3
_OWN_SHARE = 0.25
"""A list has no more text of its own than this share."""
_FEW_WORDS = 80
"""So many characters are a caption or a count. A longer line is prose."""
_ROW, _EXCERPT = 120, 900
"""The characters that belong to an item after a link too short for a title, and after a heading."""
_TITLE_WORDS = 3
_PAGE_NUMBER = re.compile(rf"\b(?:{'|'.join(PAGE_WORDS)}) \d+(?: \w+ \d+)?|\W", re.IGNORECASE)
_CELL_BREAK = re.compile(r"\s*[\n,;|·•–—]\s*")


class Listing(NamedTuple):
    is_archive: bool
    series: int
    """Its variants share it: its other pages, orders and filters."""
    subjects: tuple[str, ...] = ()
    """What all items of a list with one filter say, such as their department. Nothing else may name that list."""

    @property
    def labels(self) -> tuple[str, ...]:
        return (LISTING, ARCHIVE) if self.is_archive else (LISTING,)


def listing_of(content: Content, url: str) -> Listing | None:
    if (outline := content.outline) is None:
        return None
    address = list_address(url)
    if outline.is_folder_index:
        return Listing(True, fingerprint(address.place.encode()))
    is_archive = address.is_archive
    is_later = address.is_paged or bool(address.order)
    opening, items = _split(content, outline)
    headings = set(content.headings.split("\n"))
    own = sum(len(line) for line in opening if line not in headings)
    has_prose = any(len(line) > _FEW_WORDS for line in opening if line not in headings)
    lengths = [sum(map(len, item)) for item in items]
    typical = median(lengths or [0])
    for item, length in zip(items, lengths, strict=True):
        room = _ROW if outline.items[item[0]] < _TITLE_WORDS else TEASER
        if item[0] in headings:  # some blogs show whole posts
            room = length if is_archive or is_later else _EXCERPT
        if not (is_archive or is_later):  # what follows a lone link is more likely the page's own text
            room = min(room, int(2 * typical))
        own += max(0, length - min(len(item[0]), _ROW) - room)

    is_filtered = outline.has_filters and bool(address.filters)
    if is_archive or is_later or is_filtered:
        is_list = own <= (MAX_OWN if items else _FEW_WORDS * is_filtered) and bool(items or is_filtered)
        is_list = is_list and (not has_prose or len(items) >= _MIN_ITEMS)
    else:
        is_list = len(items) >= _MIN_ITEMS and own <= min(MAX_OWN, _OWN_SHARE * sum(lengths))
    if not is_list:
        return None
    # Someone who writes an introduction for a category means it to be found.
    is_archive = is_later or (is_archive and not has_prose) or (is_filtered and len(address.filters) > 1)
    subjects = _shared_cells(items) if is_filtered and not is_archive else ()
    return Listing(is_archive or not items, _series(address, outline, content.title), subjects)


def without_borrowed_names(content: Content, listing: Listing) -> Content:
    """Leaves out the headings and terms that are the names of the listed pages."""
    items = content.outline.items if content.outline else {}
    headings = [line for line in content.headings.split("\n") if line not in items]
    terms = [line for line in content.terms.split("\n") if line not in items]
    return replace(content, headings="\n".join(headings), terms="\n".join([*terms, *listing.subjects]))


def _split(content: Content, outline: ListOutline) -> tuple[list[str], list[list[str]]]:
    """The lines before the first item, and the lines of each item. The filters are left out."""
    parts: list[list[str]] = [[]]
    # Several items may have one heading, as the dates of a yearly event do.
    headings = Counter(content.headings.split("\n"))
    waiting, controls = {line: headings[line] or 1 for line in outline.items}, set(outline.controls)
    for line in (line for passage in content.passages for line in passage.text.split("\n")):
        if waiting.get(line):
            waiting[line] -= 1
            parts.append([line])
        elif line not in controls:
            parts[-1].append(line)
    return parts[0], parts[1:]


def _shared_cells(items: Sequence[list[str]]) -> tuple[str, ...]:
    if len(items) < _MIN_ITEMS:
        return ()
    cells = [set(_CELL_BREAK.split("\n".join(item))) for item in items]
    return tuple(sorted(filter(None, set.intersection(*cells))))


def _series(address: ListAddress, outline: ListOutline, title: str) -> int:
    """Without links that filter it, a list's parameters may be its very name."""
    name = _PAGE_NUMBER.sub("", title) if outline.has_filters else repr(sorted(address.filters))
    return fingerprint(f"{address.place} {name}".encode())
