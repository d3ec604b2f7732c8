"""Gives a page a number that its translations share.

It goes by the page alone, by its hreflang links or else its address. So no page, private or not, can change
another's number, and none can join a group of pages that do not name it.
"""

import re
from collections.abc import Sequence

from indexer.model.document import Translation
from indexer.model.locales import LANGUAGE, STATED, locale_number
from indexer.urls.identity import fingerprint
from indexer.urls.subtrees import page_place

_LANGUAGES = frozenset(
    """
    af ar az be bg bn bs ca cs cy da de el en es et eu fa fi fr ga gl he hi hr hu hy id is it ja ka kk ko lt lv mk
    ms mt nb nl nn no pl pt ro ru sk sl sq sr sv sw ta th tr uk ur uz vi zh
    """.split()  # noqa: SIM905
)
# What is cut out of an address: a host's first label, a folder, part of a file's name or a parameter.
_TAG = r"(?P<tag>[a-z]{2}(?:[-_](?:[a-z]{2}|han[st]|\d{3}))?)"
_PLACES = [
    re.compile(pattern.replace("TAG", _TAG), re.IGNORECASE)
    for pattern in (
        r"(?<=://)TAG\.(?=[^/.]+\.[^/])",
        r"/TAG(?=[/?]|$)",
        r"[._-]TAG(?=\.\w+(?:\?|$))",
        r"(?:(?<=\.html)|(?<=\.htm))\.TAG$",
        r"(?<=[?&])(?:lang|language|locale|hl)=TAG(?:&|$)",
    )
]


def translation(urls: Sequence[str], language: str, alternates: Sequence[tuple[str, str]]) -> Translation:
    """`language` is that of the page's text. `alternates` are the tags and addresses of its hreflang links."""
    own = {page_place(url): url for url in urls}
    tags = {page_place(url): tag for tag, url in alternates}
    named = next((place for place in own if place in tags), None)
    # Many sites leave out a page's link to itself. One that names another page for its language is not among them.
    if tags and (named or not any(_is_language(tag, language) for tag in tags.values())):
        place = named or page_place(urls[0])
        tag = tags.get(place, language)
        places = {_neutral(url, each)[0] for each, url in [*alternates, (tag, own[place])]}
        # Parallel addresses get the number that they have without links, which some of the pages may lack.
        name = places.pop() if len(places) == 1 else " ".join(sorted({*tags, place}))
        return Translation(fingerprint(name.encode()), locale_number(tag) | STATED)
    place, tag = _neutral(urls[0], language)
    return Translation(
        fingerprint(place.encode()), locale_number(tag) | STATED if tag else locale_number(language)
    )


def native_first(urls: Sequence[str], language: str) -> Sequence[str]:
    """A page that is not translated may be served for every language. The address for its own is put first."""
    if len(urls) > 1 and (
        native := next((u for u in urls if _is_language(_neutral(u, language)[1], language)), "")
    ):
        place, _ = _neutral(native, language)
        if any(
            _without(urls[0], found) == place for pattern in _PLACES for found in pattern.finditer(urls[0])
        ):
            return [native, *(url for url in urls if url != native)]
    return urls


def _neutral(url: str, language: str) -> tuple[str, str]:
    """The page's place without the language tag in its address, and that tag; empty if there is none.

    Two letters alone count only if the page is in that language, since `/it/` and `/hr/` may be departments.
    """
    for pattern in _PLACES:
        for found in pattern.finditer(url):
            tag = found["tag"].lower()
            if _is_language(tag, language) or (len(tag) > 2 and tag[:2] in _LANGUAGES and found[0][0] == "/"):
                return _without(url, found), tag
    return page_place(url), ""


def _without(url: str, found: re.Match[str]) -> str:
    return page_place((url[: found.start()] + url[found.end() :]).rstrip("?&"))


def _is_language(tag: str, language: str) -> bool:
    return bool(tag) and locale_number(tag) & LANGUAGE == locale_number(language) & LANGUAGE
