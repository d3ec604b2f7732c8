"""Learns what a site repeats from page to page, and takes it out of each page's own text."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from indexer.model.content import Content, Passage
from indexer.model.visit import Link
from indexer.urls.subtrees import subtrees_of

_MIN_PAGES = 5
_MIN_SHARE = 0.5
_MIN_PAGES_IF_DECLARED = 2
_MIN_TARGETS = 10
_MAIN_LANGUAGE_SHARE = 0.8


class SamplePage(NamedTuple):
    id: int
    url: str
    content: Content
    links: Sequence[Link]


class Boilerplate(Struct, frozen=True):
    repeats: dict[str, dict[str, int]] = {}
    """By field: the lines that no markup sets apart, and how often a page typically holds each."""
    owners: dict[str, int] = {}
    """For each line of boilerplate, the one page on which it stays findable."""
    idle_links: frozenset[str] = frozenset()
    """Link texts such as "Next" that lead all over the site, and so describe no page."""
    language: str = ""
    """The language of most pages, if there is one."""


def learn(samples: Sequence[SamplePage]) -> Boilerplate:
    samples = sorted(samples, key=lambda page: (len(page.url), page.url))
    learnable = [_learnable_lines(page.content) for page in samples]
    groups: defaultdict[str, list[int]] = defaultdict(list)
    for number, page in enumerate(samples):
        for group in {*subtrees_of(page.url)[:2], "language " + page.content.language}:
            groups[group].append(number)
    repeats = {}
    for field in ("description", "keywords", "alt", "body"):
        counted = [Counter(filter(None, lines.get(field, ()))) for lines in learnable]
        if found := _repeats(counted, groups.values()):
            repeats[field] = found

    declared = [set(page.content.template.split("\n")) for page in samples]
    page_counts = Counter(line for lines in declared for line in lines)
    shared = {line for line, count in page_counts.items() if count >= _MIN_PAGES_IF_DECLARED}
    shared.update(*repeats.values())
    owners: dict[str, int] = {}
    for page, lines, others in zip(samples, declared, learnable, strict=True):
        for line in shared & lines.union(*others.values()):
            owners.setdefault(line, page.id)
    return Boilerplate(repeats, owners, _navigation_links(samples), _main_language(samples))


def _repeats(counted: list[Counter[str]], groups: Iterable[list[int]]) -> dict[str, int]:
    """The lines that half the pages of the site, of a top folder or of a language hold, with their counts."""
    repeats: dict[str, int] = {}
    for group in set(map(tuple, groups)):
        needed = max(_MIN_PAGES, round(len(group) * _MIN_SHARE))
        if len(group) >= needed:
            page_counts = Counter(chain.from_iterable(counted[number] for number in group))
            for line in (line for line, count in page_counts.items() if count >= needed):
                typical = sorted((counted[number][line] for number in group), reverse=True)[needed - 1]
                repeats[line] = max(typical, repeats.get(line, 0))
    return repeats


def _main_language(samples: Sequence[SamplePage]) -> str:
    """The language of most pages in Latin letters. Only such pages are ever in doubt, so only they count."""
    known = Counter(
        page.content.language
        for page in samples
        if not page.content.language_guessed and _is_latin(page.content)
    )
    needed = max(_MAIN_LANGUAGE_SHARE * known.total(), len(samples) / 10)
    return next((code for code, count in known.items() if count > needed), "")


def _is_latin(content: Content) -> bool:
    text = "".join(passage.text[:200] for passage in content.passages[:5])
    return len(text.encode()) < 1.2 * len(text)


def _learnable_lines(content: Content) -> dict[str, list[str]]:
    if content.type != "html":
        return {}
    lines = {"description": [content.description], "keywords": [content.keywords]}
    if not content.delimited:
        lines |= {"alt": content.alt.split("\n"), "body": _body_lines(content)}
    return lines


def _body_lines(content: Content) -> list[str]:
    return [line for passage in content.passages for line in passage.text.split("\n")]


def _navigation_links(samples: Sequence[SamplePage]) -> frozenset[str]:
    targets: defaultdict[str, set[int]] = defaultdict(set)
    for page in samples:
        for link in page.links:
            targets[link.text].add(link.id)
    needed = max(_MIN_TARGETS, len(samples) // 20)
    return frozenset(line for text, ids in targets.items() if len(ids) >= needed for line in text.split("\n"))


def without_boilerplate(content: Content, boilerplate: Boilerplate, page_ids: Collection[int]) -> Content:
    """The content with only its own text. Its `template` then holds the boilerplate that should find it."""
    removed = content.template.split("\n")
    if content.type == "html" and boilerplate.repeats:
        content = _without_repeats(content, boilerplate.repeats, removed)
    shared = boilerplate.owners.keys() & removed
    headings = content.headings.split("\n")
    if menu_headings := shared.intersection(headings):
        menu_headings -= set(_body_lines(content))
    return replace(
        content,
        headings="\n".join(line for line in headings if line not in menu_headings),
        template="\n".join(
            line for line in removed if line not in shared or boilerplate.owners[line] in page_ids
        ),
    )


def _without_repeats(content: Content, repeats: dict[str, dict[str, int]], removed: list[str]) -> Content:
    """Removes the repeated lines, and appends them to `removed`."""
    left = {field: dict(lines) for field, lines in repeats.items()}

    def keeps(field: str, line: str) -> bool:
        # Only as often as the boilerplate has it: the page about "Admissions" keeps its own heading.
        if not left.get(field, {}).get(line):
            return True
        left[field][line] -= 1
        removed.append(line)
        return False

    content = replace(
        content,
        description=content.description if keeps("description", content.description) else "",
        keywords=content.keywords if keeps("keywords", content.keywords) else "",
    )
    if content.delimited:
        return content
    content = replace(content, alt="\n".join(line for line in content.alt.split("\n") if keeps("alt", line)))
    repeated = repeats.get("body", {})
    blocks = [(n, line) for n, passage in enumerate(content.passages) for line in passage.text.split("\n")]
    own = [position for position, (_, line) in enumerate(blocks) if line not in repeated]
    if not own:
        return content

    # "Prerequisites" above each course's own text is repeated, but it is no menu.
    labels = {*content.headings.split("\n"), *content.terms.split("\n")}

    def is_label(position: int, line: str) -> bool:
        precedes_own_text = own[0] < position < own[-1] and blocks[position + 1][1] not in repeated
        return precedes_own_text and (line in labels or line.endswith(":"))

    kept: defaultdict[int, list[str]] = defaultdict(list)
    for position, (number, line) in enumerate(blocks):
        if line not in repeated or is_label(position, line) or keeps("body", line):
            kept[number].append(line)
    menus = set(removed).difference(*kept.values())
    return replace(
        content,
        passages=tuple(Passage(content.passages[n].anchor, "\n".join(text)) for n, text in kept.items()),
        terms="\n".join(line for line in content.terms.split("\n") if line not in menus),
    )
