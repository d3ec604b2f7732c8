"""Finds a web page's own date among those of its comments, its sidebar and the pages that it lists."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property

from turbohtml import Document, Element

from indexer.extract.conventions import Convention, selector
from indexer.extract.dates import first_plausible, written_date
from indexer.extract.metadata import parse_date
from indexer.urls.identity import page_id, resolve

_PUBLISHED_TAGS = (
    *("article:published_time", "datepublished", "date", "dc.date.issued", "dcterms.issued", "dc.date"),
    *("dc.date.created", "dcterms.created", "dcterms.date", "pubdate", "citation_publication_date"),
)
_MODIFIED_TAGS = (
    *("article:modified_time", "og:updated_time", "datemodified", "dc.date.modified", "dcterms.modified"),
    "last-modified",
)
_STAMPS = "time, abbr.published, [itemprop]"
_PUBLISHED = "time[pubdate], [itemprop~=datePublished], .published, .dt-published"
_MODIFIED = "[itemprop~=dateModified], time:is(.updated, .dt-updated, .modified)"
_BYLINE = "header, [class*=date], [class*=meta], [class*=byline]"
_MAX_DATES = 50


class OwnParts:
    """Tells whether an element speaks of this page, rather than of a comment, the site or another page."""

    def __init__(self, document: Document, url: str, comments: Sequence[Element]) -> None:
        self._document, self._url, self._comments = document, url, set(comments)

    @cached_property
    def _main(self) -> Element | None:
        return self._document.select_one("main, [role=main]")

    @cached_property
    def _heading(self) -> Element | None:
        return (self._main and self._main.find("h1")) or self._document.find("h1")

    def __contains__(self, element: Element) -> bool:
        if element in self._comments or not self._comments.isdisjoint(element.ancestors):
            return False
        if element.closest("head") is not None:
            return True
        if element.closest("nav, aside:not(article aside), [role=navigation], [role=complementary]"):
            return False
        frame = element.closest("header, footer, [role=banner], [role=contentinfo]")
        if frame is not None and frame.closest("article, main, [role=main]") is None:
            return self._has_heading(frame)
        article = element.closest("article")
        if article is not None and self._has_heading(article):
            return True
        is_outside = self._main is not None and self._main not in element.ancestors
        return not is_outside and not self._is_teaser(element.closest("article, li, tr"))

    def _has_heading(self, element: Element) -> bool:
        return self._heading is not None and element in self._heading.ancestors

    def _is_teaser(self, item: Element | None) -> bool:
        """Whether it stands for another page: its heading leads there, or it is a dated link in a list."""
        if item is None or self._has_heading(item):
            return False
        if item.tag == "article":
            if item.parent is not None and item.parent.closest("article") is not None:
                return True  # by HTML's own rule, an inner article is a comment or the like
            links = item.select(":is(h2, h3, h4) a[href], a[href]:has(h2, h3, h4)")
            links = [link for link in links if self._comments.isdisjoint(link.ancestors)]
        else:
            links = item.select("a[href]:not([rel~=author], [rel~=tag])")
        targets = (resolve(link.attr("href") or "", self._url) for link in links[:5])
        return any(target and page_id(target) != page_id(self._url) for target in targets)


class HtmlDates:
    """Reads while the tree is whole."""

    def __init__(
        self,
        document: Document,
        meta: Mapping[str, Sequence[str]],
        conventions: list[Convention],
        own: OwnParts,
        language: str,
    ) -> None:
        self._own, self._language = own, language
        self._stamps = document.select(_STAMPS)
        posted, notes = (
            document.select(css) if (css := selector(conventions, part)) else []
            for part in ("published", "modified")
        )
        self.in_head = self._of_tags(meta, _PUBLISHED_TAGS)
        self.claimed = next((parse_date(meta[name][0]) for name in _PUBLISHED_TAGS if name in meta), None)
        """Even if it is in the future. A page that has no other date then has none, whatever its header says."""
        self.published = _sole(self._own_dates(posted or self._matching(_PUBLISHED))) or self._of_times()
        self.modified = (
            self._of_tags(meta, _MODIFIED_TAGS)
            or _sole(self._own_dates(self._matching(_MODIFIED)))
            or first_plausible(date_of(note, language) for note in notes)
        )

    def _matching(self, css: str) -> list[Element]:
        return [stamp for stamp in self._stamps if stamp.matches(css)]

    def _of_tags(self, meta: Mapping[str, Sequence[str]], names: Sequence[str]) -> datetime | None:
        return first_plausible(written_date(meta[name][0], self._language) for name in names if name in meta)

    def _of_times(self) -> datetime | None:
        """The page's only `<time>`, or else the only one in its byline. Several in the text are other things' dates."""
        times = self._matching(f"time:not({_MODIFIED})")
        bylined = [time for time in times[:_MAX_DATES] if time.closest(_BYLINE) is not None]
        return _sole(self._own_dates(times)) or _sole(self._own_dates(bylined))

    def _own_dates(self, elements: list[Element]) -> Iterator[datetime | None]:
        return (date_of(each, self._language) for each in elements[:_MAX_DATES] if each in self._own)


def date_of(element: Element, language: str) -> datetime | None:
    stated = element.attr("datetime") or element.attr("content")
    title = element.attr("title") or ""
    return written_date(stated or element.text, language) or written_date(title, language)


def _sole(dates: Iterator[datetime | None]) -> datetime | None:
    """The first, if all are of one day."""
    found = list(filter(None, dates))
    return first_plausible(found) if len({date.date() for date in found}) == 1 else None
