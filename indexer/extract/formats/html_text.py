"""Separates an HTML page's own text from its boilerplate, and finds its headings, terms and anchors."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Document, Element, Node, Text

from indexer.analysis.words import clean, tidy
from indexer.config.reading import SiteTextSettings
from indexer.extract.formats.html_clutter import Clutter
from indexer.extract.source import NO_SNIPPET, lines, one_line
from indexer.model.content import Passage

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# The text renderer would number these, align them in columns, or run them into their neighbours.
_BLOCKS = (
    *("table", "thead", "tbody", "tfoot", "tr", "td", "th", "caption", "ul", "ol", "li", "menu", "dir"),
    *("pre", "blockquote", "option", "button", "center", "form", "fieldset", "legend", "dialog", "noframes"),
    "textarea",
)
_CONTAINERS = (
    *("div", "body", "section", "article", "main", "dd", "dt", "dl", "p", "header", "footer", "aside", "nav"),
    *("figure", "figcaption", "details", *_HEADINGS, *_BLOCKS),
)
_BLOCK_IN_LINE = f":not(div, td, li, dd, section, body) > :is(p, div, ul, ol, table, {', '.join(_HEADINGS)})"
_NAVIGATION = "nav, search, [role=navigation], [role=search]"
_NO_PROSE = "svg, textarea"
_BOILERPLATE = (
    "noscript, [role=banner], [role=contentinfo], "
    ":is(header, footer, aside, [role=complementary]):not(:is(article, section, main, [role=main]) *)"
)
_ITEMS = ("td", "li")
_TERMS = "li, td:first-child, dt, th, dfn, caption"
_LONGEST_TERM = 100
_EMPHASIS = frozenset(("b", "code", "em", "i", "kbd", "samp", "strong", "tt", "var"))
# Noncharacters, which no text holds, carry each anchor through the renderer.
_ANCHOR = re.compile("\ufdd0([^\ufdd0\ufdd1]*)\ufdd1")


class HtmlText(NamedTuple):
    passages: tuple[Passage, ...]
    headings: str
    terms: str
    alt: str
    boilerplate: str
    delimited: bool
    navigation_lines: int = 0
    unquoted: str = ""
    heading: str = ""
    linked_headings: frozenset[str] = frozenset()
    """The short ones that lead to another page."""


def extract_text(document: Document, rules: SiteTextSettings, clutter: Clutter) -> HtmlText:
    """Extracts the text, and empties the document while doing so."""
    if rules.drop:
        document.remove(rules.drop)
    body = document.find("body")
    if body is None:
        return HtmlText((), "", "", "", "", False)
    chosen = _outermost(body.select(rules.keep)) if rules.keep else []
    is_chosen_by_operator = bool(chosen)
    for label in list(body.iter_elements("text")):  # an SVG's labels would run together
        label.insert(0, Text(" "))
    unquoted = _take_unquoted(body)
    controls = _take_apart(clutter.controls, body, chosen)
    notes = _take_apart(clutter.notes, body, chosen)
    # A page's own heading often sits in its banner.
    top_headings = [heading.to_text() for heading in body.iter_elements("h1")]
    navigation = controls if chosen else controls + _take_all(body, _NAVIGATION)
    boilerplate = _take_all(body, _NO_PROSE if chosen else f"{_BOILERPLATE}, {_NO_PROSE}")
    mains = chosen or [main for main in _outermost(body.select("main, [role=main]")) if len(main)]
    if not chosen:
        boilerplate += [line for main in mains for aside in _sidebars(main) for line in _take_lines(aside)]
    parts = mains or [body]
    if clutter.comments and _has_text_besides(parts, clutter.comments):
        notes += _take_apart(clutter.comments, body, chosen)
    boilerplate += notes

    headings = [heading for part in parts for heading in part.iter_elements(_HEADINGS, include_self=True)]
    heading_texts = [heading.to_text() for heading in headings]
    top = next((text for each, text in zip(headings, heading_texts, strict=True) if each.tag == "h1"), None)
    linked = frozenset(
        one_line(clean(text))
        for each, text in zip(headings, heading_texts, strict=True)
        if text.count(" ") < 2 and _is_linked(each)
    )
    if top is None:
        heading_texts = top_headings + heading_texts
    terms = lines(term for part in parts for term in _terms(part))
    alt = lines(text for part in parts for text in _alt_texts(part))

    starts = [(heading, _anchor(heading)) for heading in headings]
    starts += [(term, term.attr("id")) for part in parts for term in part.iter_elements("dt")]
    for element, anchor in starts:
        if anchor:
            element.insert(0, Text(f"\ufdd0{anchor}\ufdd1"))
    for part in parts:
        _separate_words(part)
    passages = _passages("\n".join(_take_text(part) for part in parts))
    (navigation if is_chosen_by_operator else boilerplate).extend(_take_lines(body))
    return HtmlText(
        passages=passages,
        headings=clean(lines(heading_texts)),
        terms=clean(terms),
        alt=clean(alt),
        boilerplate="\n".join([*navigation, *boilerplate]),
        delimited=bool(mains and passages),
        navigation_lines=len(navigation),
        unquoted="\n".join(unquoted),
        heading=one_line(clean(top or "")),
        linked_headings=linked,
    )


def _take_apart(elements: list[Element], body: Element, chosen: list[Element]) -> list[str]:
    """Takes out the lines of those elements that are still in the body, and hold no part that the operator chose."""
    if not elements:
        return []
    kept = {node for part in chosen for node in (part, *part.ancestors)}
    wanted = [each for each in dict.fromkeys(elements) if each not in kept and body in each.ancestors]
    return [line for element in _outermost(wanted) for line in _take_lines(element)]


def _is_linked(heading: Element) -> bool:
    link = heading.find("a") or heading.closest("a")
    return link is not None and "#" not in (link.attr("href") or "#")


def _sidebars(main: Element) -> list[Element]:
    """The asides that stand beside the article which has the page's heading. Those within a text belong to it."""
    heading = main.find("h1")
    article = heading.closest("article") if heading is not None else None
    if article is None or main not in article.ancestors:
        return []
    beside = _outermost(main.select("aside:not(article aside)"))
    return [aside for aside in beside if aside not in article.ancestors]


def _has_text_besides(parts: list[Element], comments: list[Element]) -> bool:
    """Whether the page has more than its heading and comments. In a guest book or a forum, they are the text."""
    own = set(parts)
    inside = [each for each in _outermost(comments) if not own.isdisjoint(each.ancestors)]
    headings = [heading for part in parts for heading in part.iter_elements("h1")]
    letters = [sum(len("".join(each.text.split())) for each in some) for some in (parts, inside + headings)]
    return letters[0] > letters[1] or any(part.find("img") is not None for part in parts)


def _take_unquoted(body: Element) -> list[str]:
    """Takes out the lines under `data-nosnippet`, and leaves a space where they were."""
    is_whole_page = body.closest(NO_SNIPPET) is not None
    taken = []
    for element in [body] if is_whole_page else _outermost(body.select(NO_SNIPPET)):
        taken += _take_lines(element)
        element.attrs.pop("alt", None)
        element.insert(0, Text(" "))
    return taken


def _take_all(body: Element, selector: str) -> list[str]:
    return [line for element in _outermost(body.select(selector)) for line in _take_lines(element)]


def _take_lines(element: Element) -> list[str]:
    """Empties the element, and returns its blocks of text and then its images' alt texts."""
    alt = clean(lines(_alt_texts(element)))
    return list(filter(None, f"{_take_text(element)}\n{alt}".split("\n")))


def _alt_texts(element: Element) -> list[str]:
    return [image.attr("alt") or "" for image in element.iter_elements(("img", "area"), include_self=True)]


def _terms(part: Element) -> Iterator[str]:
    """What the page defines or lists: its terms, the cell that opens a row, the emphasized start of an item.

    A link is about another page. What follows a bracket is a signature or an aside.
    """
    for element in part.select(_TERMS):
        term: Element | None = element
        if element.tag in _ITEMS:
            term = _emphasized_opening(element) or (element if element.tag == "td" else None)
            if term is not None and element.tag == "li" and len(element.text.strip()) <= len(term.text) + 2:
                continue  # a bare list of names explains none of them
        if term is not None:
            text = term.to_text().partition("(")[0].partition("\n")[0]
            if len(text) > _LONGEST_TERM:
                continue
            link = term.select_one("a[href]:not([href^='#'])")
            if link is None or len(link.text) < len(text) - 2:
                yield text


def _emphasized_opening(node: Node) -> Element | None:
    for _ in range(4):
        for child in node:
            if isinstance(child, Element):
                if child.tag in _EMPHASIS:
                    return child
                if child.tag == "a" and "href" in child.attrs:
                    return None
                if len(child):
                    node = child
                    break
            elif isinstance(child, Text) and not child.data.isspace():
                return None
        else:
            break
    return None


def _outermost(elements: list[Element]) -> list[Element]:
    found = set(elements)
    return [element for element in elements if found.isdisjoint(element.ancestors)]


def _separate_words(part: Element) -> None:
    """The renderer runs a block into the text after it, if both are in a link, a `<font>` or a custom element."""
    for block in part.select(_BLOCK_IN_LINE):
        for outer in block.ancestors:
            if not isinstance(outer, Element) or outer.tag in _CONTAINERS:
                break
            outer.tag = "div"
    for time in list(part.iter_elements("time")):  # a style sheet hides one of a post's two dates
        if isinstance(time.previous_sibling, Element):
            time.insert(0, Text(" "))


def _take_text(element: Element) -> str:
    """Empties the element, and returns its text with one block on each line."""
    for block in list(element.iter_elements(_BLOCKS, include_self=True)):
        block.tag = "div"
    text = element.to_text()
    element.clear()
    return tidy(text)


def _passages(text: str) -> tuple[Passage, ...]:
    parts = ["", *_ANCHOR.split(text)]
    passages = (Passage(anchor, text.strip()) for anchor, text in zip(parts[::2], parts[1::2], strict=True))
    return tuple(passage for passage in passages if passage.text)


def _anchor(heading: Element) -> str | None:
    """The id of the heading, of something in it, or of what opens right before it."""
    if anchor := heading.attr("id"):
        return anchor
    if inner := heading.select_one("[id], a[name]"):
        return inner.attr("id") or inner.attr("name")
    node: Node | None = heading
    for _ in range(8):
        if node is None:
            break
        before = node.previous_sibling
        if before is not None and before.text.strip():
            break
        node = before if before is not None else node.parent
        if isinstance(node, Element) and (anchor := node.attr("id") or node.attr("name")):
            return anchor
    return None
