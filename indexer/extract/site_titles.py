"""Learns what a site adds to all its titles, and which titles its pages share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from indexer.model.content import Content
from indexer.urls.subtrees import subtrees_of

_SEPARATOR = re.compile(r" [-–—|·•»«›<>/:~]{1,2} |: | ?[|｜] ?| (?=\[[^\[\]]+\]$)")
_AROUND_NAME = " -–—|｜·•»«›<>/:~[]"
_MIN_TITLES = 3
_MIN_SHARE = 0.5
_NEARLY_ALL = 0.8


class SiteTitles(Struct, frozen=True):
    suffixes: frozenset[str] = frozenset()
    prefixes: frozenset[str] = frozenset()
    """Each with its separator."""
    shared: frozenset[str] = frozenset()
    """Titles of several pages whose headings differ."""
    everywhere: str = ""
    """The title of nearly all pages, if there is one."""

    def split(self, title: str) -> tuple[str, str]:
        """The page's own part of a title, and the site's."""
        suffix = next((each for each in _suffixes(title) if each in self.suffixes), "")
        own = title.removesuffix(suffix)
        prefix = next((each for each in _prefixes(own) if each in self.prefixes), "")
        return own.removeprefix(prefix), (prefix + suffix).strip(_AROUND_NAME)


def learn_titles(pages: Sequence[tuple[str, Content]]) -> SiteTitles:
    """`pages` are a host's web pages with their addresses."""
    outlines: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    by_language: defaultdict[str, dict[str, str]] = defaultdict(dict)
    by_folder: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for url, content in pages:
        outlines[content.title, content.language].add(content.headings[:200])
        by_language[content.language][content.title] = content.heading
        by_folder[subtrees_of(url)[:2][-1]][content.title] = content.heading
    whole = {content.title: content.heading for _, content in pages}
    suffixes, prefixes = set(), set()
    for titles in (whole, *by_language.values()):
        least = 2 if titles is whole else _MIN_TITLES
        suffixes |= _common(titles, {title: list(_suffixes(title)) for title in titles}, least)
        prefixes |= _common(titles, {title: list(_prefixes(title)) for title in titles}, _MIN_TITLES)
    site = SiteTitles(frozenset(suffixes), frozenset(prefixes))
    commonest, count = max(
        Counter(content.title for _, content in pages).items(), key=_by_count, default=("", 0)
    )
    least = 2 if len(whole) == 1 else _MIN_TITLES
    return SiteTitles(
        site.suffixes.union(*(_of_folder(titles, whole, site) for titles in by_folder.values())),
        site.prefixes,
        frozenset(title for (title, _), each in outlines.items() if len(each) >= least),
        commonest if count >= max(2, _NEARLY_ALL * len(pages)) else "",
    )


def _by_count(item: tuple[str, int]) -> tuple[int, str]:
    return item[1], item[0]


def _common(headings: dict[str, str], affixes: dict[str, list[str]], least: int) -> set[str]:
    """The affixes of more than half these titles. One that the page's heading has too is the page's own.

    Both mappings are by title.
    """
    counts = Counter(
        affix for title, heading in headings.items() for affix in affixes[title] if affix not in heading
    )
    return {affix for affix, count in counts.items() if count >= least and count > _MIN_SHARE * len(headings)}


def _of_folder(titles: dict[str, str], whole: dict[str, str], site: SiteTitles) -> set[str]:
    """The suffix of a site within the site, unless it is what tells its pages from those of other folders."""
    endings = {title: list(_suffixes(title))[-1:] for title in titles}
    if not (found := _common(titles, endings, _MIN_TITLES) - site.suffixes):
        return set()
    elsewhere = {first_part(title) for title in whole.keys() - titles.keys()}
    repeated = [title for title in titles if first_part(title) in elsewhere]
    return set() if 10 * len(repeated) > len(titles) else found


def first_part(title: str) -> str:
    """Mostly the page's own name."""
    return _SEPARATOR.split(title, 1)[0]


def title_parts(title: str) -> list[str]:
    return [part.strip(_AROUND_NAME) for part in _SEPARATOR.split(title)]


def _suffixes(title: str) -> Iterator[str]:
    """The longest first."""
    return (title[found.start() :] for found in _SEPARATOR.finditer(title) if found.start())


def _prefixes(title: str) -> Iterator[str]:
    """The longest first."""
    ends = [found.end() for found in _SEPARATOR.finditer(title) if found.end() < len(title)]
    return (title[:end] for end in reversed(ends) if title[end] != "[")
