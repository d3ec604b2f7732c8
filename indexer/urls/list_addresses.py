"""Reads the address of a list: its page, its order and its filters. The conventions of common software are here."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote_plus

PAGE_WORDS = ("page", "seite", "pagina", "página", "strona", "sida", "sivu", "страница")
_PAGE_PARAMETER = re.compile(
    rf"(?:.*[-_\[])?(?:{'|'.join(PAGE_WORDS)}|paged|page_?(?:no|nr|num|number|index)|currentpage|pagen_\d|pg"
    r"|start|limitstart|b_start:int|offset|skip)\]?"
)
_ORDER_PARAMETER = re.compile(
    r"(?:.*[-_\[])?(?:sort(?:_?(?:by|on|order|dir))?|order(?:_?by|ing)?|limit|per_?page|page_?size)\]?"
)
_DIRECTION, _DIRECTIONS = re.compile(r"(?:.*[-_\[])?dir(?:ection)?\]?"), ("asc", "desc", "up", "down")
"""With another value, `dir` names a folder."""
_PAGE_FOLDER = re.compile(rf"(?<=/)(?:{'|'.join(PAGE_WORDS)})[-/:]?\d+/?$")
_INDEX_FILE = re.compile(r"(?<=/)(?:index|default)\.\w+$")
_ARCHIVE_PATH = re.compile(
    r"/(?:(?:product-)?(?:tags?|category)|categories|authors?|taxonomy/term|search/label|tagged|archives?"
    r"|kategorie|schlagwort|autor|categor[ií]a|etiqueta|cat[ée]gorie|auteur)(?:/|$)"
    r"|/(?:category|kategorie|catégorie|categor[ií]a):"
    r"|/(?:19|20)\d\d(?:/\d\d){0,2}/?$"
)
_ARCHIVE_PARAMETERS = frozenset(("tag", "tags", "cat", "category_name", "author", "m", "searchterm"))
_POSITION = re.compile(r"\[\d*\]")

Pair = tuple[str, str]


class ListAddress(NamedTuple):
    place: str
    """The address without its query and its page's number."""
    filters: frozenset[Pair]
    """The parameters that say neither the page nor the order."""
    order: frozenset[Pair]
    is_paged: bool

    @property
    def choices(self) -> frozenset[Pair]:
        """What all pages of one list share."""
        return self.filters | self.order

    @property
    def is_archive(self) -> bool:
        """Whether it is where blogs and wikis list their pages by tag, category, author or date."""
        path = unquote_plus(self.place.partition("//")[2]).lower()
        names = (name for name, _ in self.filters)
        return _ARCHIVE_PATH.search(path) is not None or not _ARCHIVE_PARAMETERS.isdisjoint(names)


@lru_cache(maxsize=1 << 12)
def list_address(url: str) -> ListAddress:
    path, _, query = url.partition("?")
    place, is_paged = _PAGE_FOLDER.subn("", _INDEX_FILE.sub("", path))
    filters, order = set(), set()
    for parameter in filter(None, query.split("&")):
        name, _, value = unquote_plus(parameter).partition("=")
        name = _POSITION.sub("", name.lower())
        if _ORDER_PARAMETER.fullmatch(name) or (_DIRECTION.fullmatch(name) and value.lower() in _DIRECTIONS):
            order.add((name, value))
        elif value.replace(",", "").isdecimal() and _PAGE_PARAMETER.fullmatch(name):
            is_paged = True
        else:
            filters.add((name, value))
    return ListAddress(place.removesuffix("/"), frozenset(filters), frozenset(order), bool(is_paged))
