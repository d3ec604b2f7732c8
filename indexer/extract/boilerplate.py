"""Learns what a site repeats from page to page, and takes it out of each page's own text.

What is taken out stays findable on each page, at a low weight. Only menus and footers, which would bring up
their whole site, are findable on one page alone.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from indexer.analysis.words import written_words
from indexer.extract.site_names import learn_name
from indexer.extract.site_titles import SiteTitles, learn_titles
from indexer.model.content import Content, Passage
from indexer.model.visit import Link
from indexer.urls.subtrees import subtrees_of

_MIN_PAGES = 5
_MIN_PAGES_IF_ALL = 3
_MIN_SHARE = 0.5
_MIN_PAGES_IF_DECLARED = 2
_FRAME_SHARE = 0.95
_FRAME_SHARE_IF_DECLARED = 0.8
_MIN_PAGES_FOR_IMAGE, _IMAGE_SHARE = 3, 0.1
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
    """For each line of boilerplate, the page with the shortest address that has it."""
    idle_links: frozenset[str] = frozenset()
    """Link texts such as "Next" that lead all over the site, and so describe no page."""
    language: str = ""
    """The language of most pages, if there is one."""
    menus: frozenset[str] = frozenset()
    """The lines of links that nearly all pages of the site, of a top folder or of a language have."""
    frame: frozenset[str] = frozenset()
    """The lines that nearly all pages of the site have, such as its footer."""
    unquoted_frame: dict[str, int] = {}
    """The same of text under `data-nosnippet`, such as a cookie notice, each line with its owner."""
    titles: SiteTitles = SiteTitles()
    images: frozenset[str] = frozenset()
    """Those that many pages give as theirs, such as the site's logo."""
    name: str = ""
    """What the site calls itself."""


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
    descriptions = Counter(page.content.description for page in samples if page.content.type == "html")
    if len(descriptions) == 1 and descriptions.total() >= _MIN_PAGES_IF_ALL and "" not in descriptions:
        repeats["description"] = dict.fromkeys(descriptions, 1)

    declared = [set(page.content.template.split("\n")) for page in samples]
    page_counts = Counter(line for lines in declared for line in lines)
    shared = {line for line, count in page_counts.items() if count >= _MIN_PAGES_IF_DECLARED}
    shared.update(*repeats.values())
    held = [shared & lines.union(*others.values()) for lines, others in zip(declared, learnable, strict=True)]
    web_pages = [n for n, page in enumerate(samples) if page.content.type == "html"]
    everywhere = {
        line
        for group in {tuple(sorted(set(members).intersection(web_pages))) for members in groups.values()}
        if len(group) >= _MIN_PAGES
        for line in _on_nearly_all([held[n] for n in group], [declared[n] for n in group])
    }
    titled = [(samples[n].url, samples[n].content) for n in web_pages]
    titles = learn_titles(titled)
    return Boilerplate(
        repeats,
        _owners(samples, held),
        _navigation_links(samples),
        _main_language(samples),
        menus=_made_of_links(everywhere, samples, held),
        frame=_on_nearly_all([held[n] for n in web_pages], [declared[n] for n in web_pages]),
        unquoted_frame=_unquoted_frame([samples[n] for n in web_pages]),
        images=_shared_images([samples[n].content for n in web_pages]),
        titles=titles,
        name=learn_name(titled, titles),
    )


def _shared_images(contents: Sequence[Content]) -> frozenset[str]:
    """Counts titles rather than pages, since the dates of one event may well share a picture."""
    used = {(each.facts.image, each.title) for each in contents if each.facts and each.facts.image}
    needed = max(_MIN_PAGES_FOR_IMAGE, _IMAGE_SHARE * len(used))
    return frozenset(image for image, count in Counter(image for image, _ in used).items() if count >= needed)


def _owners(samples: Sequence[SamplePage], held: list[set[str]]) -> dict[str, int]:
    """The first page that holds each line."""
    owners: dict[str, int] = {}
    for page, lines in zip(samples, held, strict=True):
        for line in lines:
            owners.setdefault(line, page.id)
    return owners


def _on_nearly_all(held: list[set[str]], declared: list[set[str]]) -> frozenset[str]:
    """The lines that nearly all these pages hold. Fewer will do if their markup sets the line apart."""
    return frozenset(_on_share(held, _FRAME_SHARE) | _on_share(declared, _FRAME_SHARE_IF_DECLARED))


def _on_share(pages: list[set[str]], share: float) -> set[str]:
    needed = max(_MIN_PAGES_IF_DECLARED, share * len(pages))
    return {line for line, count in Counter(chain.from_iterable(pages)).items() if line and count >= needed}


def _made_of_links(lines: set[str], samples: Sequence[SamplePage], held: list[set[str]]) -> frozenset[str]:
    """The lines all of whose words are link text on some page that holds them."""
    found: set[str] = set()
    words = {line: set(written_words(line)) for line in lines}
    for page, own in zip(samples, held, strict=True):
        if undecided := (own & lines) - found:
            linked = set(written_words(" ".join(link.text for link in page.links)))
            found.update(line for line in undecided if words[line] <= linked)
    return frozenset(found)


def _unquoted_frame(pages: Sequence[SamplePage]) -> dict[str, int]:
    held = [set(page.content.unquoted.split("\n")) for page in pages]
    frame = _on_share(held, _FRAME_SHARE) if len(pages) >= _MIN_PAGES else set()
    return _owners(pages, [lines & frame for lines in held])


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
    inner: set[str] = set()
    if content.type == "html" and boilerplate.repeats:
        inner = _amid_own_text(content, boilerplate.repeats.get("body", {}))
        content = _without_repeats(content, boilerplate.repeats, removed)
    shared = boilerplate.owners.keys() & removed
    headings = content.headings.split("\n")
    if menu_headings := shared.intersection(headings):
        menu_headings -= set(_body_lines(content))

    def finds_page(number: int, line: str) -> bool:
        if line not in shared or boilerplate.owners[line] in page_ids:
            return True
        if number < content.navigation_lines or line in boilerplate.menus:
            return False
        return line not in boilerplate.frame or line in inner

    unquoted_owners = boilerplate.unquoted_frame
    return replace(
        content,
        headings="\n".join(line for line in headings if line not in menu_headings),
        template="\n".join(line for number, line in enumerate(removed) if finds_page(number, line)),
        unquoted="\n".join(
            line
            for line in content.unquoted.split("\n")
            if line not in unquoted_owners or unquoted_owners[line] in page_ids
        ),
    )


def _amid_own_text(content: Content, repeated: Collection[str]) -> set[str]:
    """The lines from the first to the last that the site does not repeat."""
    lines = _body_lines(content)
    own = [position for position, line in enumerate(lines) if line not in repeated]
    return set(lines[own[0] : own[-1]]) if own else set()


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
