"""Reads dates as machines, people and addresses write them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from urllib.parse import urlsplit

from indexer.extract.metadata import declared_language, is_plausible, parse_date

_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(?<![\d.])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})(?!\d)")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|\.)?"
_MONTH = r"(?P<month>[^\W\d_]{3,20})\.?"
_WITH_MONTH_NAME = (
    re.compile(rf"\b{_DAY}[ -](?:de |of )?{_MONTH},?[ -](?:de )?(?P<year>\d{{4}})\b"),
    re.compile(rf"\b{_MONTH} {_DAY},? (?P<year>\d{{4}})\b"),
)
_IN_PATH = re.compile(r"(?<![^\W_])((?:19|20)\d\d)([-/_])(\d\d)\2(\d\d)(?![^\W_])")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_LONGEST_TEXT = 500


def written_date(text: str, language: str = "") -> datetime | None:
    """The first date in a text. `language` is the page's tag, which tells month names and what 03/04/2020 means."""
    text = " ".join(text[: 8 * _LONGEST_TEXT].split())[:_LONGEST_TEXT]
    if exact := parse_date(text):
        return exact
    if found := _YEAR_FIRST.search(text):
        return _day(*map(int, found.groups()))
    for pattern in _WITH_MONTH_NAME:
        for found in pattern.finditer(text):
            if month := _months(declared_language(language)).get(found["month"].casefold()):
                return _day(int(found["year"]), month, int(found["day"]))
    if found := _YEAR_LAST.search(text):
        one, other, year = int(found[1]), int(found[3]), int(found[4])
        if one > 12 or one == other or found[2] == ".":
            return _day(year, other, one)
        if other <= 12 and (day := _on_weekday(text[: found.start()], year, one, other)):
            return day
        if other > 12 or language.lower() == "en-us":
            return _day(year, one, other)
        return None if language.lower() in ("", "en") else _day(year, other, one)
    return None


def _on_weekday(before: str, year: int, one: int, other: int) -> datetime | None:
    """The reading of `Thu, 02/08/2018` that falls on its day of the week, if only one does."""
    named = "".join(before.lower().split()[-1:])[:3]
    days = [day for day in (_day(year, one, other), _day(year, other, one)) if day]
    fitting = [day for day in days if _WEEKDAYS[day.weekday()] == named]
    return fitting[0] if len(fitting) == 1 else None


def date_in_url(url: str) -> datetime | None:
    """A whole date in the path, as in `/2019/03/14/` or `minutes-2019-03-14.pdf`."""
    if "19" not in url and "20" not in url:
        return None
    path = urlsplit(url).path
    # The folders above a local file may be named for the day of a backup.
    found = _IN_PATH.findall(path.rpartition("/")[2] if url.startswith("file:") else path)
    return first_plausible(_day(int(year), int(month), int(day)) for year, _, month, day in reversed(found))


def first_plausible(dates: Iterable[datetime | None]) -> datetime | None:
    return next((date for date in dates if date and is_plausible(date)), None)


def _day(year: int, month: int, day: int) -> datetime | None:
    try:
        return datetime(year, month, day, tzinfo=UTC)
    except ValueError:
        return None


@lru_cache(maxsize=32)
def _months(language: str) -> dict[str, int]:
    """The months' numbers by their names in English and in this language."""
    from babel import Locale, localedata  # late: few pages need it

    return {"sept": 9} | {
        name.casefold().rstrip(".").removeprefix("de "): number
        for code in ("en", language)
        if code and localedata.exists(code)
        for widths in Locale(code).months.values()
        for width in ("abbreviated", "wide")
        for number, name in widths[width].items()
    }
