"""Notes which lines of a web page are links to other pages, for `indexer.indexing.listings` to judge it by.

It goes by the text and the links, not by the markup, so it holds for every theme.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from urllib.parse import unquote

from indexer.extract.file_types import file_name
from indexer.model.content import Content, ListOutline
from indexer.model.visit import Link
from indexer.urls.identity import folder_of
from indexer.urls.list_addresses import ListAddress, list_address

MIN_FILTER_LINKS = 4
TEASER, MAX_OWN = 400, 400
"""The most characters that go with an item that has no heading, and that a list has of its own."""
_MAX_BOILERPLATE = 2000
_LONGEST_DATE = 24
_LONGEST_ROW = 150
"""Of a folder index: a name, a date and a size."""
_WORD = re.compile(r"\w+")
_WORD_OR_SIGN = re.compile(r"\w+|\S")


def list_outline(
    content: Content, links: Sequence[Link], url: str, linked_headings: Collection[str]
) -> ListOutline | None:
    """None if the page cannot be a list, whatever turns out to be its site's boilerplate."""
    if not links:
        return None
    if _is_folder_index(content, links, url):
        return ListOutline(is_folder_index=True)
    variants = filter_links(links, url)
    variant_ids = {link.id for link in variants}
    site = url[: url.find("/", 8) + 1]
    own = [link for link in links if link.url.startswith(site) and link.id not in variant_ids]
    lines = "\n".join([passage.text for passage in content.passages]).split("\n") if content.passages else []
    controls = _lines_of_links(lines, variants)
    items = _items(lines, own, content, set(controls), linked_headings)
    if items is None or not (items or variants):
        return None
    return ListOutline(items, controls, has_filters=bool(variants))


def filter_links(links: Sequence[Link], url: str) -> list[Link]:
    """The links to the same list with other filters, in another order or at another page. Few make none.

    A site whose query names the page, as in `?id=7`, has many such links, but they all change one parameter.
    """
    path = url.partition("?")[0] + "?"
    nearby = [link for link in links if link.url.startswith(path)]
    if len(nearby) < MIN_FILTER_LINKS:
        return []
    choices = list_address(url).choices
    changes = [{name for name, _ in list_address(link.url).choices ^ choices} for link in nearby]
    steps = [names for names in changes if len(names) == 1]
    return nearby if len(steps) >= MIN_FILTER_LINKS and len(set().union(*steps)) > 1 else []


def without_reruns(links: Sequence[Link], url: str) -> tuple[Link, ...]:
    """Leaves out the links to the same search in another order or form, such as a feed. Its further pages stay."""
    own = list_address(url)

    def is_rerun(other: ListAddress) -> bool:
        is_further_page = (other.place, other.order) == (own.place, own.order)
        return bool(other.choices) and other.filters == own.filters and not is_further_page

    return tuple(link for link in links if not is_rerun(list_address(link.url)))


def _items(
    lines: Sequence[str],
    links: Sequence[Link],
    content: Content,
    controls: set[str],
    linked_headings: Collection[str],
) -> dict[str, int] | None:
    """The lines that begin with a link, the first for each target, with the number of words in the link."""
    targets: dict[str, list[int]] = {}  # by link text, the first one last
    for link in reversed(links):
        for text in link.text.split("\n"):
            targets.setdefault(text, []).append(link.id)
    headings = set(content.headings.split("\n"))
    longest = {text[:2]: len(text) for text in sorted(targets, key=len)}
    items: dict[str, int] = {}
    listed: set[int] = set()
    room, spare = 0.0, float(MAX_OWN if content.delimited else MAX_OWN + _MAX_BOILERPLATE)
    for line in lines:
        text = _opening_link(line, targets, longest)
        if text.endswith(":") or (
            text and line in headings and _is_own_heading(line, content, linked_headings)
        ):
            text = ""  # a label may link to its explanation
        unlisted = targets[text] if text else []
        while unlisted and unlisted[-1] in listed:
            unlisted.pop()
        if unlisted:
            listed.add(unlisted[-1])
            items[line] = text.count(" ") + 1
            room = float("inf") if line == text and line in headings else TEASER
        elif line not in controls and (room := room - len(line)) < 0:
            room, spare = 0, spare + room
            if spare < 0:
                return None
    return items


def _is_own_heading(heading: str, content: Content, linked: Collection[str]) -> bool:
    """A heading may only happen to say what a link in the menu does."""
    is_short_and_plain = heading.count(" ") < 2 and heading not in linked
    return heading in content.title or (is_short_and_plain and heading in content.template)


def _opening_link(line: str, texts: Collection[str], longest: Mapping[str, int]) -> str:
    """The longest link text that the line begins with, perhaps after a date or a number.

    `longest` has the greatest length of the texts, by their first two characters.
    """
    if line in texts:
        return line
    starts = [0]
    if not line[:1].isalpha() or line[3:8].strip(" .,")[:1].isdigit():
        starts += [word.start() for word in _WORD.finditer(line, 1, _LONGEST_DATE)]
    for start in starts:
        if length := longest.get(line[start : start + 2]):
            ends = [word.end() for word in _WORD_OR_SIGN.finditer(line[start : start + min(length + 1, 200)])]
            for end in reversed(ends):
                if line[start : start + end] in texts:
                    return line[start : start + end]
    return ""


def _lines_of_links(lines: Sequence[str], links: Sequence[Link]) -> tuple[str, ...]:
    """The lines of which at least half the words are in the texts of these links. Counts do not matter."""
    linked = {word for link in links for word in _WORD.findall(link.text)}

    def is_made_of_links(line: str) -> bool:
        words = [word for word in _WORD.findall(line) if word in linked or not word.isdigit()]
        return 2 * sum(word in linked for word in words) >= len(words)

    return tuple(filter(is_made_of_links, lines)) if linked else ()


def _is_folder_index(content: Content, links: Sequence[Link], url: str) -> bool:
    """Whether it is a web server's list of a folder: each link into the folder shows its target's name."""
    folder = folder_of(url)
    if folder != url.partition("?")[0]:
        return False
    if sum(len(passage.text) for passage in content.passages) > _LONGEST_ROW * (len(links) + 1):
        return False
    inside = [link for link in links if link.url.startswith(folder) and "?" not in link.url]
    inside = [link for link in inside if link.url != folder]
    path = unquote(folder[folder.find("/", 8) :]).rstrip("/")
    is_named_for_folder = content.title.rstrip("]").endswith((path + "/", path or "/"))
    return all(map(_shows_name, inside)) and (is_named_for_folder or len(inside) > len(links) / 2)


def _shows_name(link: Link) -> bool:
    name = file_name(link.url.rstrip("/"))
    texts = [text.removesuffix("..>").rstrip("/") for text in link.text.split("\n")]
    return any(text == name or (len(text) > 15 and name.startswith(text)) for text in texts)
