"""Finds what a page has amid its own text that is not part of it: comments, skip and edit links, icons."""

import re
from itertools import islice
from typing import NamedTuple

from turbohtml import Document, Element, Text

from indexer.extract.conventions import EDIT_LABELS, ICON_FONTS, SKIP_LABELS, Convention, selector

_LIGATURE = re.compile(r"[a-z0-9]+(?:_[a-z0-9]+)*")
_SKIP = re.compile(SKIP_LABELS, re.IGNORECASE)
_EDIT = re.compile(rf"\W*(?:{EDIT_LABELS})\W*", re.IGNORECASE)
_FIRST_LINKS = 6
"""A skip link is among so many at the top of its page."""


class Clutter(NamedTuple):
    controls: list[Element]
    comments: list[Element]
    notes: list[Element]


def find_clutter(document: Document, conventions: list[Convention]) -> Clutter:
    """Nothing that holds the page's main heading is clutter, whatever it is called."""

    def select(part: str) -> list[Element]:
        css = selector(conventions, part)
        return [found for found in document.select(css) if not _holds_the_page(found)] if css else []

    controls = select("controls")
    controls += [
        link
        for link in islice(document.iter_elements("a"), _FIRST_LINKS)
        if "#" in (link.attr("href") or "") and _SKIP.match(link.text.strip())
    ]
    controls += _edit_controls(document)
    return Clutter(controls, select("comments"), select("notes"))


def _holds_the_page(element: Element) -> bool:
    return element.tag in ("html", "body", "main", "h1") or element.select_one("h1, main") is not None


def _is_edit_link(link: Element) -> bool:
    """Not one that leads to a page about editing, such as a manual's `edit.html`."""
    is_action = re.search(r"[=/]edit(?:$|[&#?]|/.+\.\w+$)", link.attr("href") or "")
    return bool(is_action and _EDIT.fullmatch(link.text))


def _edit_controls(document: Document) -> list[Element]:
    """The edit links, and the elements that only put brackets around one."""
    links = list(filter(_is_edit_link, document.select("a[href*=edit]")))
    parents = dict.fromkeys(link.parent for link in links)  # each is read once, however many links it holds
    return links + [
        parent
        for parent in parents
        if isinstance(parent, Element) and parent.tag in ("span", "small") and _EDIT.fullmatch(parent.text)
    ]


def remove_icons(document: Document) -> None:
    """Removes the names that an icon font draws as pictures. Other text under `aria-hidden` is seen, and stays."""
    icons = document.select(ICON_FONTS)
    icons += filter(_looks_like_icon, document.select("[aria-hidden=true]:is(i, span)"))
    for icon in icons:
        if _LIGATURE.fullmatch(icon.text.strip()):
            icon.clear()
            after = icon.next_sibling
            if after is not None and after.text[:1].isalnum():
                icon.append(Text(" "))


def _looks_like_icon(element: Element) -> bool:
    classes = (element.attr("class") or "").lower()
    return element.tag == "i" or "icon" in classes or "symbol" in classes or "_" in element.text
