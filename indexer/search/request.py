"""What a searcher asks, and how that is read from the parameters of a URL or a command."""

import string
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from typing import Literal, Self, TypeVar, get_args
from urllib.parse import quote

from msgspec import Struct

from indexer.analysis.words import clean
from indexer.errors import InputError
from indexer.model.filters import Access, site_label, under_label
from indexer.model.locales import locale_number
from indexer.query.parse import Mode
from indexer.schema import DATE, KEYWORD_FIELDS, whole_number
from indexer.urls.subtrees import typed_site, typed_subtree

T = TypeVar("T")
Sort = Literal["score", "date", "title"]
WordMatch = Literal["word", "prefix", "part"]

MAX_PER_PAGE = 100
MAX_FILTERS = 200
_MAX_URL_TEXT = 500


class Request(Struct, frozen=True):
    q: str
    mode: Mode = "best"
    match: WordMatch = "word"
    filters: tuple[tuple[str, ...], ...] = ()
    """Groups of labels. A page needs one label of each group."""
    excluded: tuple[str, ...] = ()
    """Labels that a page must not have."""
    restrict: tuple[str, ...] = ()
    """Texts of which a page's URL must hold one (`indexer.query.tree.url_pattern`)."""
    exclude: tuple[str, ...] = ()
    preferred: tuple[str, ...] = ()
    """Labels that double a page's score."""
    languages: tuple[str, ...] = ()
    """Language tags, the favourite first. They choose among a page's translations."""
    since: date | None = None
    until: date | None = None
    sort: Sort = "score"
    reverse: bool = False
    page: int = 1
    per_page: int = 10
    fold: bool = True
    """Whether translations and near-duplicates are collapsed into one result."""
    facets: bool = False
    closest: bool = False
    """Whether to look for pages with some of the words when none has all."""
    correct: bool = True
    """Whether mode `best` searches for the likely correction of a word that no page has."""
    explain: bool = False
    sections: bool = False
    """Whether the first hits list their best sections."""
    answer: bool = False
    """Whether to look for a passage that answers a question."""
    private: Access = False
    """Which private pages are searched. No parameter sets this: it comes from who is asking."""

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, Sequence[str]], private: Access = False) -> Self:
        """Reads a request. Blank values count as left out, as a form sends them. Unknown names are ignored."""
        given = {name: [v.strip() for v in values if v.strip()] for name, values in parameters.items()}
        if sum(map(len, given.values())) > MAX_FILTERS:
            raise InputError(f"A search takes at most {MAX_FILTERS} parameters.")

        def last(name: str, default: str = "") -> str:
            return (given.get(name) or [default])[-1]

        def each(name: str, read: Callable[[str], str]) -> tuple[str, ...]:
            return tuple(map(read, given.get(name, ())))

        def choice(name: str, choices: tuple[T, ...]) -> T:
            for option in choices:
                if option == last(name, str(choices[0])).lower():
                    return option
            raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {last(name)!r}.")

        def switch(name: str, default: str = "0") -> bool:
            if (value := last(name, default).lower()) not in ("0", "1", "false", "true"):
                raise InputError(f"{name} must be 1 or 0, not {value!r}.")
            return value in ("1", "true")

        filters = [each("site", _site_label), each("under", lambda value: under_label(typed_subtree(value)))]
        filters += [tuple(map(f.label, each(f.name, f.read))) for f in KEYWORD_FIELDS if f.read]
        return cls(
            q=clean(last("q").encode(errors="replace").decode()),
            mode=choice("mode", get_args(Mode)),
            match=choice("match", get_args(WordMatch)),
            filters=tuple(filter(None, filters)),
            excluded=each("not_site", _site_label),
            restrict=each("restrict", _url_text),
            exclude=each("exclude", _url_text),
            preferred=each("prefer_site", _site_label),
            languages=each("prefer_language", _language_tag),
            since=_period(DATE.first, last(DATE.first))[0] if last(DATE.first) else None,
            until=_period(DATE.last, last(DATE.last))[1] if last(DATE.last) else None,
            sort=choice("sort", get_args(Sort)),
            reverse=switch("reverse"),
            page=whole_number("page", last("page", "1"), 10**9),
            per_page=whole_number("per_page", last("per_page", "10"), MAX_PER_PAGE),
            fold=switch("fold", "1"),
            facets=switch("facets"),
            closest=switch("closest"),
            correct=switch("correct", "1"),
            explain=switch("explain"),
            sections=switch("sections"),
            answer=switch("answer"),
            private=private,
        )


def _site_label(typed: str) -> str:
    return site_label(typed_site(typed))


def _language_tag(typed: str) -> str:
    if not locale_number(typed):
        raise InputError(f"prefer_language must be a language code such as de or pt-BR, not {typed!r}.")
    return typed.lower()


def _url_text(typed: str) -> str:
    if len(typed) > _MAX_URL_TEXT:
        raise InputError(f"restrict and exclude take at most {_MAX_URL_TEXT} characters each.")
    return quote(typed, safe=string.punctuation, errors="replace")


def _period(name: str, text: str) -> tuple[date, date]:
    """The first and last day of a year, a month or a day."""
    try:
        if len(text) == 4:
            return date(int(text), 1, 1), date(int(text), 12, 31)
        if len(text) == 7:
            first = date.fromisoformat(text + "-01")
            return first, (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
        return date.fromisoformat(text), date.fromisoformat(text)
    except (ValueError, OverflowError):
        raise InputError(f"{name} must be written like 2026, 2026-09 or 2026-09-15, not {text!r}.") from None
