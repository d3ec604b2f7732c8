"""Learns what a site repeats from page to page, and takes it out of each page's own text."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from indexer.content import Content, Passage
from indexer.urls.places import subtrees_of
from indexer.visits import Link

_MIN_PAGES = 5
_MIN_SHARE = 0.5
_MIN_PAGES_IF_DECLARED = 2
_MIN_TARGETS = 10
_MAIN_LANGUAGE_SHARE = 0.8


class Specimen(NamedTuple):
    id: int
    url: str
    content: Content
    links: Sequence[Link]


class Template(Struct, frozen=True):
    repeats: dict[str, int] = {}
    """Lines that no markup sets apart, and how often a page typically holds each."""
    owners: dict[str, int] = {}
    """For each line of the template, the one page on which it stays findable."""
    idle_links: frozenset[str] = frozenset()
    """Link texts such as "Next" that lead all over the site, and so describe no page."""
    language: str = ""
    """That of most pages, if there is one."""


def learn(specimens: Sequence[Specimen]) -> Template:
    """A line is template if half the pages of the site, of a top folder or of a language hold it."""
    specimens = sorted(specimens, key=lambda page: (len(page.url), page.url))
    groups: defaultdict[str, list[Counter[str]]] = defaultdict(list)
    counted = [Counter(_learnable_lines(page.content)) for page in specimens]
    for page, counts in zip(specimens, counted, strict=True):
        for group in {*subtrees_of(page.url)[:2], "language " + page.content.language}:
            groups[group].append(counts)
    repeats: dict[str, int] = {}
    for pages in groups.values():
        needed = max(_MIN_PAGES, round(len(pages) * _MIN_SHARE))
        if len(pages) >= needed:
            holders = Counter(line for counts in pages for line in counts)
            for line in (line for line, count in holders.items() if count >= needed):
                typical = sorted((counts[line] for counts in pages), reverse=True)[needed - 1]
                repeats[line] = max(typical, repeats.get(line, 0))

    declared = [set(page.content.template.split("\n")) for page in specimens]
    holders = Counter(line for page_lines in declared for line in page_lines)
    shared = {line for line, count in holders.items() if count >= _MIN_PAGES_IF_DECLARED} | repeats.keys()
    owners: dict[str, int] = {}
    for page, counts, page_lines in zip(specimens, counted, declared, strict=True):
        for line in shared & (page_lines | counts.keys()):
            owners.setdefault(line, page.id)
    return Template(repeats, owners, _idle_links(specimens), _main_language(specimens))


def _main_language(specimens: Sequence[Specimen]) -> str:
    known = Counter(page.content.language for page in specimens if not page.content.language_guessed)
    return next((code for code, count in known.items() if count > _MAIN_LANGUAGE_SHARE * known.total()), "")


def _learnable_lines(content: Content) -> Iterator[str]:
    if content.type != "html":
        return
    yield from filter(None, (content.description, content.keywords))
    if not content.delimited:
        yield from filter(None, content.alt.split("\n"))
        for passage in content.passages:
            yield from filter(None, passage.text.split("\n"))


def _idle_links(specimens: Sequence[Specimen]) -> frozenset[str]:
    targets: defaultdict[str, set[int]] = defaultdict(set)
    for page in specimens:
        for link in page.links:
            targets[link.text].add(link.id)
    needed = max(_MIN_TARGETS, len(specimens) // 20)
    return frozenset(line for text, ids in targets.items() if len(ids) >= needed for line in text.split("\n"))


def without_template(content: Content, template: Template, page_ids: Collection[int]) -> Content:
    """The content with only its own text. `template` then holds the lines that this page is to be found by."""
    taken = content.template.split("\n")
    if content.type == "html" and template.repeats:
        content, repeated = _without_repeats(content, template.repeats)
        taken += repeated
    shared = template.owners.keys() & taken
    if not shared:
        return content
    own = (
        {line for passage in content.passages for line in passage.text.split("\n")}
        if (not shared.isdisjoint(content.headings.split("\n")))
        else set()
    )
    return replace(
        content,
        headings="\n".join(
            line for line in content.headings.split("\n") if line in own or line not in shared
        ),
        template="\n".join(line for line in taken if line not in shared or template.owners[line] in page_ids),
    )


def _without_repeats(content: Content, repeats: dict[str, int]) -> tuple[Content, list[str]]:
    taken: Counter[str] = Counter()

    def keeps(line: str) -> bool:
        # Only as often as the template has it: the page about "Admissions" keeps its own heading.
        if line not in repeats or taken[line] >= repeats[line]:
            return True
        taken[line] += 1
        return False

    content = replace(
        content,
        description=content.description if keeps(content.description) else "",
        keywords=content.keywords if keeps(content.keywords) else "",
    )
    blocks = [(n, line) for n, passage in enumerate(content.passages) for line in passage.text.split("\n")]
    own = [place for place, (_, line) in enumerate(blocks) if line not in repeats]
    if content.delimited or not own:
        return content, list(taken)

    # "Prerequisites" above each course's own text is repeated, but it is no menu.
    labels = {*content.headings.split("\n"), *content.terms.split("\n")}
    kept: defaultdict[int, list[str]] = defaultdict(list)
    for place, (number, line) in enumerate(blocks):
        is_label = (
            line in repeats
            and own[0] < place < own[-1]
            and blocks[place + 1][1] not in repeats
            and (line.endswith(":") or line in labels)
        )
        if is_label or keeps(line):
            kept[number].append(line)
    return replace(
        content,
        passages=tuple(Passage(content.passages[n].anchor, "\n".join(text)) for n, text in kept.items()),
        alt="\n".join(filter(keeps, content.alt.split("\n"))),
        terms="\n".join(line for line in content.terms.split("\n") if line not in taken),
    ), list(taken)
