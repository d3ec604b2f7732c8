"""What the index is given for one page."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime

from msgspec import Struct

from indexer.model.facts import Facts

UNDATED = -(2**62)
"""Stands for no date in the column of dates."""
DAY = 86400
_LONGEST_SPAN = 50
_YEAR = re.compile(r"(?<![\w.:-])((?:19|20)\d\d)(?:[-–/](?:19|20)?(\d\d)(?![-/]))?(?!\d|[.:]\d)", re.ASCII)


def midnight(day: date) -> int:
    """The start of a day as pages are dated: in seconds since 1970, UTC."""
    return int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp())


class Record(Struct, frozen=True, array_like=True, gc=False):
    """What a result shows of a page."""

    urls: tuple[str, ...]
    """All its addresses, the best first."""
    title: str
    description: str = ""
    type: str = "html"
    language: str = ""
    size: int = 0
    date: int | None = None
    fields: dict[str, str] = {}
    """What the site's rules pull from the page, by name."""
    max_snippet: int | None = None
    """The most characters that its snippet may have, if the page sets a limit."""
    facts: Facts | None = None
    thumbnail: str = ""
    """See `indexer.model.thumbnails.thumbnail_path`."""

    @property
    def event_end(self) -> int:
        """The start of the last day of an event, or of the year that some news is about; 0 for any other page."""
        if not self.facts:
            return 0
        day = self.facts.last_day
        if not day and self.facts.kind == "article" and self.date is not None:
            day = _end_of_named_year(self.title, datetime.fromtimestamp(self.date, UTC).year)
        return midnight(day) if day else 0


def _end_of_named_year(title: str, published: int) -> date | None:
    """News such as "Fees for 2025–26" names the year in which it was published, or one beside that."""
    years = [
        _last_year(int(first), end) for first, end in _YEAR.findall(title) if abs(int(first) - published) <= 1
    ]
    return date(max(years), 12, 31) if years else None


def _last_year(first: int, last_digits: str) -> int:
    """Of a span such as 2025–30. The 05 of 2025-05 is a month."""
    span = (int(last_digits or first) - first) % 100
    return first + span if span <= _LONGEST_SPAN else first


class Translation(Struct, frozen=True, array_like=True, gc=False):
    """A page as one of the language versions of a text."""

    group: int = 0
    """All versions share it. 0 is no group."""
    locale: int = 0
    """See `indexer.model.locales`."""


@dataclass(frozen=True)
class Document:
    id: int
    record: Record
    fields: Mapping[str, str]
    """Clean text by the names of the index's `Layout`."""
    labels: frozenset[str] = frozenset()
    anchors: tuple[tuple[int, str], ...] = ()
    """Offsets into the UTF-8 of the body, ascending, each with the URL fragment that leads there."""
    backlinks: int = 0
    translation: Translation = Translation()  # noqa: RUF009
    series: int = 0
    """The variants of one list share it, and count as near-duplicates. 0 is none."""

    def bulk(self) -> int:
        """Its characters, and an allowance for what any document takes."""
        return 500 + sum(map(len, self.fields.values()))
