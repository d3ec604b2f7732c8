"""What a searcher asks, and how that is read from the parameters of a URL or a command."""

import string
from calendar import monthrange
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Self, TypeVar, get_args
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from indexer.analysis.words import clean
from indexer.errors import InputError
from indexer.model.filters import Access, LabelGroups, host_label, site_label, under_label
from indexer.model.locales import locale_number
from indexer.query.parse import Mode
from indexer.query.tree import Node
from indexer.schema import DATE, KEYWORD_FIELDS, whole_number
from indexer.search.parameters import (
    FIELD,
    MAX_PAGE,
    MAX_PASSAGES,
    MAX_PER_PAGE,
    MAX_URL_TEXT,
    SORTS,
    WordMatch,
    field_parameter,
    is_on,
    may_name_field,
)
from indexer.urls.api_patterns import is_like_address
from indexer.urls.subtrees import typed_page, typed_site, typed_subtree

T = TypeVar("T")

MAX_FILTERS = 200
MAX_FILTER_CHARACTERS = 20_000
"""Of all parameters but `q` together. Caches keep requests, and the labels that they ask for."""
MAX_MORE_FACETS = 20
_PLAIN_FILTERS = ("category", "since", "until", "restrict", "exclude", "similar_to", "translations_of")
"""Each is a parameter, and a field of `Request`."""
_ADDRESSES = ("site", "host", "not_site", "not_host", "prefer_site", "under", "similar_to", "translations_of")


class Request(Struct, frozen=True):
    q: str
    mode: Mode = "best"
    match: WordMatch = "word"
    filters: LabelGroups = ()
    """A page needs one label of each group. The kind of a group's labels is the name of its parameter."""
    excluded: tuple[str, ...] = ()
    """Labels that a page must not have. One that is on several sites stays if any of them does."""
    restrict: tuple[str, ...] = ()
    """Texts of which a page's URL must hold one (`indexer.query.tree.url_pattern`)."""
    exclude: tuple[str, ...] = ()
    preferred: tuple[str, ...] = ()
    """Labels that double a page's score."""
    languages: tuple[str, ...] = ()
    """Language tags, the favourite first. They choose among a page's translations."""
    since: date | None = None
    until: date | None = None
    sort: str = "score"
    """One of SORTS, or a named field."""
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
    passages: int = 0
    """The most whole passages of each hit."""
    private: Access = False
    """Which private pages are searched. No parameter sets this: it comes from who is asking."""
    category: tuple[str, ...] = ()
    """The labels of a branch of the directory, of which a page needs one."""
    collections: tuple[str, ...] = ()
    fields: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """The parameters that may name a field, with their values."""
    more_facets: tuple[str, ...] = ()
    """Named fields to count, besides those of the settings."""
    similar_to: str = ""
    translations_of: str = ""
    """With either, the results are the near-duplicates, or the translations, that this hit stands for."""
    within: "Request | None" = None
    """Its sites, folders, collections and fields narrow this search too, and no facet's link can drop them."""
    conditions: tuple[tuple[str, Node], ...] = ()
    """The collections and fields as filters, by parameter. `indexer.search.catalog` sets this and the next two."""
    spared: tuple[str, ...] = ()
    """The labels of pages that `excluded` leaves in, since they are on another site too."""
    lists: bool = False
    """There are no words, and every page that passes the filters matches."""

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, Sequence[str]], private: Access = False) -> Self:
        """Reads a request. Blank values count as left out, as a form sends them. Unknown names are ignored."""
        given = {name: [v.strip() for v in values if v.strip()] for name, values in parameters.items()}
        if sum(map(len, given.values())) > MAX_FILTERS:
            raise InputError(f"A search takes at most {MAX_FILTERS} parameters.")
        size = sum(len(name) + len(value) for name in given if name != "q" for value in given[name])
        if size > MAX_FILTER_CHARACTERS:
            raise InputError(f"A search's parameters may have {MAX_FILTER_CHARACTERS:,} characters in all.")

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
            return is_on(name, last(name, default))

        filters = [each("site", _site_label), each("under", lambda value: under_label(typed_subtree(value)))]
        filters += [tuple(map(f.label, each(f.name, f.read))) for f in KEYWORD_FIELDS if f.read]
        if len(more_facets := tuple(dict.fromkeys(each("facet", _name)))) > MAX_MORE_FACETS:
            raise InputError(f"facet may be given at most {MAX_MORE_FACETS} times.")
        request = cls(
            q=_text(last("q")),
            mode=choice("mode", get_args(Mode)),
            match=choice("match", get_args(WordMatch)),
            filters=tuple(filter(None, filters)),
            excluded=each("not_site", _site_label)
            + each("not_host", lambda typed: host_label(typed_site(typed))),
            restrict=each("restrict", _url_text),
            exclude=each("exclude", _url_text),
            preferred=each("prefer_site", _site_label),
            languages=each("prefer_language", _language_tag),
            since=_period(DATE.first, last(DATE.first))[0] if last(DATE.first) else None,
            until=_period(DATE.last, last(DATE.last))[1] if last(DATE.last) else None,
            sort=_name(last("sort", SORTS[0])),
            reverse=switch("reverse"),
            page=whole_number("page", last("page", "1"), MAX_PAGE),
            per_page=whole_number("per_page", last("per_page", "10"), MAX_PER_PAGE),
            fold=switch("fold", "1"),
            facets=switch("facets") or bool(more_facets),
            closest=switch("closest"),
            correct=switch("correct", "1"),
            explain=switch("explain"),
            sections=switch("sections"),
            answer=switch("answer"),
            passages=whole_number("passages", last("passages", "0"), MAX_PASSAGES, least=0),
            private=private,
            collections=tuple(dict.fromkeys(each("collection", _name))),
            fields=tuple((name, each(name, _text)) for name in given if given[name] and may_name_field(name)),
            more_facets=more_facets,
            similar_to=last("similar_to") and typed_page(last("similar_to")),
            translations_of=last("translations_of") and typed_page(last("translations_of")),
        )
        for name in _ADDRESSES:
            for typed in given.get(name, ()):
                if not is_like_address(typed):
                    raise InputError(f"{name} must name one host, such as example.org, not {typed[:200]!r}.")
        return request

    @property
    def has_built_in_filter(self) -> bool:
        """Whether it asks for some pages, other than by collection or field. Leaving some out does not count."""
        hit = self.similar_to or self.translations_of
        return bool(self.filters or self.category or self.restrict or self.since or self.until or hit)

    def labels_of(self, parameter: str) -> list[str]:
        return [label for labels in self.filters for label in labels if _kind(label) == parameter]

    def filtered_by(self) -> list[str]:
        """The parameters that narrow it. It must be resolved, or the collections and fields are missing."""
        names = [
            *(name for name, _ in self.conditions if name),
            *(_kind(labels[0]) for labels in self.filters),
            *(f"not_{_kind(label)}" for label in self.excluded),
            *(name for name in _PLAIN_FILTERS if getattr(self, name)),
        ]
        return list(dict.fromkeys(names))

    def without(self, parameter: str) -> Self:
        """The same request with one filter less."""
        if parameter in _PLAIN_FILTERS:
            return replace(self, **{parameter: getattr(Request(""), parameter)})
        return replace(
            self,
            filters=tuple(labels for labels in self.filters if _kind(labels[0]) != parameter),
            excluded=tuple(label for label in self.excluded if f"not_{_kind(label)}" != parameter),
            collections=() if parameter == "collection" else self.collections,
            fields=tuple(
                each for each in self.fields if field_parameter(each[0].removeprefix(FIELD)) != parameter
            ),
        )


def _kind(label: str) -> str:
    return label.partition(":")[0]


def _text(typed: str) -> str:
    return clean(typed.encode(errors="replace").decode())


def _name(typed: str) -> str:
    return _text(typed).lower()


def _site_label(typed: str) -> str:
    return site_label(typed_site(typed))


def _language_tag(typed: str) -> str:
    if not locale_number(typed):
        raise InputError(f"prefer_language must be a language code such as de or pt-BR, not {typed!r}.")
    return typed.lower()


def _url_text(typed: str) -> str:
    if len(typed) > MAX_URL_TEXT:
        raise InputError(f"restrict and exclude take at most {MAX_URL_TEXT} characters each.")
    return quote(typed, safe=string.punctuation, errors="replace")


def _period(name: str, text: str) -> tuple[date, date]:
    """The first and last day of a year, a month or a day."""
    try:
        if len(text) == 4:
            return date(int(text), 1, 1), date(int(text), 12, 31)
        if len(text) == 7:
            first = date.fromisoformat(text + "-01")
            return first, first.replace(day=monthrange(first.year, first.month)[1])
        return date.fromisoformat(text), date.fromisoformat(text)
    except ValueError:
        raise InputError(f"{name} must be written like 2026, 2026-09 or 2026-09-15, not {text!r}.") from None
