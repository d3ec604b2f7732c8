"""Finds the Previous/Next bars that a page's markup does not set apart from its text."""

from collections.abc import Iterable
from itertools import islice

from turbohtml import Document, Element

from indexer.model.visit import Link

_DECLARED = (
    "a[rel]:is([rel~=prev], [rel~=previous], [rel~=next])[href], "
    "a[accesskey]:is([accesskey=p], [accesskey=n])[href]"
)
_WORDS = (
    "previous, prev, next, previous page, next page, zurück, weiter, précédent, suivant, anterior, siguiente, "
    "próximo, precedente, successivo, vorige, volgende, назад, далее, 上一页, 下一页, 前へ, 次へ, 이전, 다음"
)
_LABELS = frozenset(
    form.format(cased)
    for word in _WORDS.split(", ")
    for cased in (word, word.capitalize(), word.title(), word.upper())
    for form in ("{}", "« {}", "‹ {}", "< {}", "← {}", "{} »", "{} ›", "{} >", "{} →")
)
_BLOCKS = "h1, h2, h3, h4, h5, h6, p, pre, dl, table, ul, ol"
_LONGEST_BAR, _MAX_ITEMS, _MAX_CAPTIONS = 400, 12, 40


def declare_pagers(document: Document, links: Iterable[Link]) -> None:
    """Marks each bar as a footer. Unlike a `<nav>`, which is no guess, its words then still find the page."""
    turners = document.select(_DECLARED)
    if not turners and not _LABELS.isdisjoint([link.text for link in links]):
        turners = [link for link in document.select("a[href]") if " ".join(link.text.split()) in _LABELS]
    for bar in [_bar(link) for link in turners[:_MAX_ITEMS]]:
        if bar is not None:
            bar.attrs["role"] = "contentinfo"


def _bar(link: Element) -> Element | None:
    """The small table or list that the link is a cell of, or its line, or the link. None if it is part of a text."""
    line = link.closest("td, th, li, p, div, center, section, article, main, body")
    if (
        line is None
        or line.tag in ("body", "main", "article", "section")
        or line.select_one(f"{_BLOCKS}, div") is not None
    ):
        return None if _has_text_beside(link) else link
    letters = _letters(line)
    if letters > _LONGEST_BAR or letters - sum(map(_letters, line.select("a"))) > _MAX_CAPTIONS:
        return None
    group = line.closest("table, ul, ol") if line.tag in ("td", "th", "li") else None
    if group is None or group.select_one(_BLOCKS) is not None:
        return line
    is_small = len(group.select("td, th, li")) <= _MAX_ITEMS and _letters(group) <= _LONGEST_BAR
    return group if is_small else line


def _letters(element: Element) -> int:
    return len("".join(element.text.split()))


def _has_text_beside(link: Element) -> bool:
    beside = (*islice(link.previous_siblings, 1), *islice(link.next_siblings, 1))
    return any(not isinstance(node, Element) and any(map(str.isalpha, node.text)) for node in beside)
