"""Gathers what a web page states about itself: from the operator's selectors, structured data, meta tags and markup."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime

from turbohtml import Document, Element

from indexer import AGENT
from indexer.extract.conventions import Convention, selector
from indexer.extract.dates import date_in_url, first_plausible, written_date
from indexer.extract.formats.html_dates import HtmlDates, OwnParts, date_of
from indexer.extract.robots_rules import forbids_image
from indexer.extract.source import NO_SNIPPET, Source, one_line
from indexer.extract.structured_data import Item, inline_items, main_items, plain
from indexer.model.facts import Facts
from indexer.urls.identity import absolute
from indexer.urls.local_links import resolve_link

_KIND_TAGS = {"profile": "person", "product": "product", "product.item": "product", "event": "event"}
_DETAILS = {
    "person": {"job_title": "jobTitle", "organization": "worksFor", "phone": "telephone", "email": "email"},
    "course": {"code": "courseCode", "organization": "provider"},
    "event": {"location": "location"},
    "product": {"brand": "brand", "code": "sku"},
}
_AUTHOR_TAGS = ("author", "dc.creator", "dcterms.creator", "citation_author", "article:author")
_IMAGE_TAGS = ("og:image", "og:image:url", "og:image:secure_url", "twitter:image")
_MAX_AUTHORS = 10


class FactReader:
    """Reads the tree before its text is taken out. `read` then chooses, by the name that the page turns out to have."""

    def __init__(
        self,
        document: Document,
        source: Source,
        base: str,
        meta: Mapping[str, Sequence[str]],
        conventions: list[Convention],
        comments: list[Element],
        json_ld: list[Item],
        language: str,
    ) -> None:
        self._document, self._source, self._meta, self._language = document, source, meta, language
        self._base = base
        self._hidden = ", ".join(filter(None, [NO_SNIPPET, source.rules.drop]))
        own = OwnParts(document, source.url, comments)
        self._dates = HtmlDates(document, meta, conventions, own, language)
        self._bylines = [each.text for each in self._shown(selector(conventions, "author")) if each in own]
        self._is_post = self._matches(selector(conventions, "article"))
        self.is_side_page = self._matches(selector(conventions, "side_page"))
        self.is_search_page = self._matches(selector(conventions, "search_page"))

        chosen = source.rules.selectors_for(source.url)
        self.title = next(filter(None, map(_text_of, self._shown(chosen["title"]))), "")
        """The one that the operator's selector finds."""
        self._chosen_date = first_plausible(date_of(each, language) for each in self._shown(chosen["date"]))
        self._chosen_images = [_image_of(each) for each in self._shown(chosen["image"])]
        self._items = json_ld + self._inline_items()

    def read(self, page_names: Sequence[str]) -> tuple[Facts, datetime | None]:
        """The facts, and the page's date."""
        main = main_items(self._items, page_names)
        items = main + [item for item in self._items if item.is_page]
        kind = main[0].kind if main else self._kind_by_tags()
        starts, ends = self._event_dates(main) if kind == "event" else ("", "")
        details = {name: _first(main, key) for name, key in _DETAILS.get(kind, {}).items()}
        if "email" in details:
            details["email"] = details["email"].removeprefix("mailto:")
        details = {name: value for name, value in details.items() if value}
        return Facts(kind, self._author(items), self._image(items), starts, ends, details), self._date(items)

    def _matches(self, css: str) -> bool:
        return bool(css) and self._document.select_one(css) is not None

    def _shown(self, css: str) -> list[Element]:
        """The first elements that a selector finds, but for those whose text may not be shown."""
        return list(filter(self._is_shown, self._document.select(css)[:50])) if css else []

    def _is_shown(self, element: Element) -> bool:
        return element.closest(self._hidden) is None and element.select_one(self._hidden) is None

    def _inline_items(self) -> list[Item]:
        if not self._matches("[itemscope], [typeof]"):
            return []
        if self._matches(self._hidden):
            for element in self._document.select("[itemprop]:not([itemscope]), [property]:not([typeof])"):
                if not self._is_shown(element):
                    element.attrs.pop("itemprop", None)
                    element.attrs.pop("property", None)
        return inline_items(self._document)

    def _tags(self, *names: str) -> list[str]:
        """The values of the first of these meta tags that the page has."""
        return next((list(self._meta[name]) for name in names if name in self._meta), [])

    def _kind_by_tags(self) -> str:
        stated = [
            value.strip().lower()
            for name in ("og:type", "dc.type", "dcterms.type")
            for value in self._tags(name)
        ]
        if kind := next(filter(None, map(_KIND_TAGS.get, stated)), ""):
            return kind
        # Many sites call each of their pages an article.
        is_dated = self._dates.in_head or self._dates.published
        return "article" if self._is_post or ("article" in stated and is_dated) else ""

    def _author(self, items: list[Item]) -> str:
        stated = [item.texts(key) for item in items for key in ("author", "creator")]
        for values in (*stated, *map(self._tags, _AUTHOR_TAGS), self._bylines[:1]):
            if names := [name for name in map(plain, values[:_MAX_AUTHORS]) if name and "://" not in name]:
                return one_line(", ".join(dict.fromkeys(names)))
        return ""

    def _image(self, items: list[Item]) -> str:
        if forbids_image([self._source.robots, *self._tags("robots"), *self._tags(AGENT)]):
            return ""
        keys = ("image", "primaryImageOfPage", "thumbnailUrl")
        stated = [text for item in items for key in keys for text in item.texts(key, ("contentUrl", "url"))]
        hrefs = [*self._chosen_images, *stated, *self._tags(*_IMAGE_TAGS)]
        hrefs = [href.encode(errors="ignore").decode().strip() for href in hrefs]
        return next(filter(None, (self._address(href) for href in hrefs if href[:1] not in "#")), "")

    def _address(self, href: str) -> str | None:
        return absolute(href, self._base) or resolve_link(
            href, self._base, self._source.url.startswith("file:")
        )

    def _date(self, items: list[Item]) -> datetime | None:
        def stated(*keys: str) -> datetime | None:
            return first_plausible(
                written_date(item.text(key), self._language) for key in keys for item in items
            )

        return (
            self._chosen_date
            or self._dates.in_head
            or stated("datePublished", "dateCreated")
            or self._dates.published
            or date_in_url(self._source.url)
            or stated("dateModified")
            or self._dates.modified
            or self._dates.claimed
        )

    def _event_dates(self, events: list[Item]) -> tuple[str, str]:
        """An event that is held several times lasts from the first to the last."""
        starts = self._moments(
            [*(each.text("startDate") for each in events), *self._tags("event:start_time")]
        )
        ends = self._moments([*(each.text("endDate") for each in events), *self._tags("event:end_time")])
        if not starts:
            return "", ""
        last = max(starts + ends)
        return min(starts), last if ends or last != min(starts) else ""

    def _moments(self, texts: Iterable[str]) -> list[str]:
        return list(filter(None, (_in_iso(text.strip(), self._language) for text in texts)))


def _in_iso(text: str, language: str) -> str:
    """In ISO 8601, with no time or zone that the page does not state. Empty if it is no date."""
    try:
        moment: date = (datetime if len(text) > len("2020-01-01") else date).fromisoformat(text)
    except ValueError:
        moment = found.date() if (found := written_date(text, language)) else date.min
    return moment.isoformat() if moment.year >= 1000 else ""


def _first(items: list[Item], key: str) -> str:
    return next(filter(None, (item.text(key) for item in items)), "")


def _text_of(element: Element) -> str:
    return plain(element.attr("content") or element.to_text() or element.text)


def _image_of(element: Element) -> str:
    """A lazily loaded image has a placeholder as its `src`."""
    image = element if element.tag in ("img", "meta", "link") else element.find("img") or element
    return next(filter(None, map(image.attr, ("data-src", "src", "content", "href"))), "")
