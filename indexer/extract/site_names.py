"""Learns what a site calls itself."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from indexer.extract.conventions import DEFAULT_TITLES, FRONT_PAGE_TITLES
from indexer.extract.site_titles import SiteTitles, title_parts
from indexer.model.content import Content

_NO_NAME = re.compile(
    rf"(?:{DEFAULT_TITLES}|{FRONT_PAGE_TITLES})[ -]?\d*|(?:index of|directory listing for) /.*|[\W\d]*",
    re.IGNORECASE,
)
_INDEX_FILE = re.compile(r"(?<=/)(?:index|default)\.\w+$", re.IGNORECASE)
_MAX_LENGTH = 60
"""Anything longer is a slogan."""


def learn_name(pages: Sequence[tuple[str, Content]], titles: SiteTitles) -> str:
    """What its pages state, or else what they add to their titles, or else its home page's title. May be empty.

    `pages` are a host's web pages with their addresses, the shortest first.
    """
    stated = (content.site_name for _, content in pages)
    added = (_first_name(titles.split(content.title)[1]) for _, content in pages)
    return _commonest(stated) or _commonest(added) or _of_home_page(pages)


def _is_name(text: str) -> bool:
    return len(text) <= _MAX_LENGTH and not _NO_NAME.fullmatch(text)


def _commonest(names: Iterable[str]) -> str:
    """The first among equals."""
    counts = Counter(filter(_is_name, names))
    return max(counts, key=counts.__getitem__, default="")


def _first_name(title: str) -> str:
    """Of "Catalog | Northfield University", the first part names this site, and the second its owner."""
    return next(filter(_is_name, title_parts(title)), "")


def _of_home_page(pages: Sequence[tuple[str, Content]]) -> str:
    """The home page is that of a folder which holds all the others."""
    for url, content in pages:
        folder = _INDEX_FILE.sub("", url)
        if folder.endswith("/") and all(other.startswith(folder) for other, _ in pages):
            return _first_name(content.title) if not _NO_NAME.fullmatch(content.title) else ""
    return ""
