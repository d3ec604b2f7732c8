"""Tries a site's unsaved settings on its stored pages: which would go or return, and what samples would read as.

The trial runs in a process of its own, with a time limit, since a pattern or a selector can take for ever.
"""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, islice, zip_longest
from threading import BoundedSemaphore
from typing import NamedTuple

from msgspec.structs import replace

from indexer.admin.wording import counted
from indexer.config.home import Home
from indexer.config.policy import policy_of
from indexer.config.reading import SiteTextSettings
from indexer.config.settings import Settings
from indexer.errors import InputError, UnavailableError
from indexer.extract.extractor import extract
from indexer.extract.formats.html_tree import parse_page
from indexer.extract.named_fields import css_mistake, selectors_in
from indexer.extract.source import Source
from indexer.lifecycle.visibility import Rules
from indexer.model.content import quotable, unpack_content
from indexer.model.page import Page, PageState
from indexer.processes.pool import WorkerLostError, WorkerProcess
from indexer.store import pages as stored
from indexer.store.database import Store
from indexer.urls.identity import folder_of
from indexer.urls.scope import first_match, matches_any
from indexer.urls.subtrees import typed_page, typed_subtree

SECONDS = 20
MAX_PAGES = 20_000
"""Patterns are tried on so many pages. Ids are hashes, so the first ones are a fair sample."""
SAMPLES = 40
_EXAMPLES = 6
_LARGEST_SAMPLE = 2 << 20
_SHOWN_CHARACTERS = 140
_EXCLUDED = "under Exclude"
_NOT_INCLUDED = "it matches nothing under Include only"

_trials = BoundedSemaphore(2)
"""Leaves a serving process threads for searches."""


class BusyError(UnavailableError):
    """This process runs as many trials as it may."""


class PageGroup(NamedTuple):
    cause: str
    pages: int
    examples: list[str]

    @property
    def needs_crawl(self) -> bool:
        return self.cause == _NOT_INCLUDED

    @property
    def is_at_once(self) -> bool:
        """Whether saving is enough, and no job is needed."""
        return self.cause.endswith(_EXCLUDED)


class Reading(NamedTuple):
    url: str
    before: str
    after: str


class Aspect(NamedTuple):
    """Something that is read from each page, such as its title or a field."""

    label: str
    found: int
    """The samples that would have it."""
    changed: int
    examples: list[Reading]


class Preview(NamedTuple):
    searchable: int
    """How many searchable pages the patterns were tried on."""
    is_sample: bool
    dropped: list[PageGroup]
    returning: list[PageGroup]
    unmatched: list[str]
    """New patterns that match no stored page."""
    idle_selectors: list[str]
    """New selectors that find nothing on any sample."""
    samples: int
    aspects: list[Aspect]


def preview(store: Store, url: str, old: Settings, new: Settings, chosen: str = "") -> Preview:
    """Compares two settings on the pages under `url`. `chosen` is a page that must be among the samples."""
    with store.reading() as connection:
        found = stored.under(connection, typed_subtree(url), _has_copy)
        rules = new.site_of(url).text
        candidates = _candidates(found, rules, chosen) if chosen or old.site_of(url).text != rules else ()
        originals = (stored.original(connection, page.id) for page in islice(candidates, 5 * SAMPLES))
        sources = (
            Source(**each._asdict()) for each in originals if each and len(each.body) <= _LARGEST_SAMPLE
        )
        samples = list(islice((source for source in sources if "html" in source.content_type), SAMPLES))
    if not _trials.acquire(blocking=False):
        raise BusyError("Other previews are running. Try again in a moment.")
    try:
        result = asyncio.run(
            _in_a_process(store.home, url, old, new, found[:MAX_PAGES], samples, bool(chosen))
        )
    finally:
        _trials.release()
    return result._replace(is_sample=len(found) > MAX_PAGES)


def _has_copy(page: Page) -> bool:
    return page.has_copy and page.state not in (PageState.CLOSED, PageState.REMOVED)


def _candidates(pages: list[Page], rules: SiteTextSettings, chosen: str) -> Iterator[Page]:
    """The chosen page, and then pages from all folders in turn. Those for which selectors are meant come first."""
    own = [page for page in pages if chosen and typed_subtree(page.url) == typed_subtree(chosen)]
    if chosen and not own:
        raise InputError(f"No copy of {typed_page(chosen)} is stored in this site, so it cannot be a sample.")
    shown = [page for page in pages[:MAX_PAGES] if page.is_searchable and page not in own[:1]]
    folders: defaultdict[str, list[Page]] = defaultdict(list)
    for page in shown:
        folders["/".join(folder_of(page.url).split("/")[:5])].append(page)
    patterns = [pattern for table in rules.selectors for pattern in table.match][:_EXAMPLES]
    meant = [list(islice((page for page in shown if matches_any(page.url, [each])), 3)) for each in patterns]
    in_turns = filter(None, chain.from_iterable(zip_longest(*folders.values())))
    return iter({page.id: page for page in chain(own[:1], *meant, in_turns)}.values())


async def _in_a_process(
    home: Home,
    url: str,
    old: Settings,
    new: Settings,
    pages: list[Page],
    samples: list[Source],
    has_chosen: bool,
) -> Preview:
    worker = WorkerProcess(SECONDS, new.reading.memory_mb)
    try:
        return await worker.call(_trial, home, url, old, new, pages, samples, has_chosen)
    except (WorkerLostError, RuntimeError) as error:
        raise InputError(
            f"These settings could not be tried on the stored pages: {error}. "
            "Most likely a field's pattern or a selector is too slow. Make it simpler."
        ) from None
    finally:
        await worker.close()


def _trial(
    home: Home,
    url: str,
    old: Settings,
    new: Settings,
    pages: list[Page],
    samples: list[Source],
    has_chosen: bool,
) -> Preview:
    for selector in selectors_in(new.site_of(url).text):
        if mistake := css_mistake(selector):
            raise InputError(f"`{selector}` is not valid CSS: {mistake}.")
    before, after = (_verdicts(home, settings, pages) for settings in (old, new))
    dropped, returning = defaultdict(list), defaultdict(list)
    for page, was, will_be in zip(pages, before, after, strict=True):
        if page.is_searchable and will_be and will_be != was:
            dropped[will_be].append(page.url)
        elif was and not will_be and not page.is_searchable:
            returning[was].append(page.url)
    added = [pattern for pattern in _patterns(new, url) if pattern not in _patterns(old, url)]
    unmatched = [pattern for pattern in added if not any(first_match(page.url, [pattern]) for page in pages)]
    searchable = sum(page.is_searchable for page in pages)
    aspects = _aspects(old, new, samples, has_chosen)
    return Preview(
        searchable,
        False,
        _groups(dropped),
        _groups(returning),
        unmatched,
        _idle_selectors(old.site_of(url).text, new.site_of(url).text, samples),
        len(samples),
        aspects,
    )


def _idle_selectors(old: SiteTextSettings, new: SiteTextSettings, samples: list[Source]) -> list[str]:
    """Where a selector finds nothing, Scavo guesses as before. So a mistyped one would not show otherwise."""
    idle = [css for css in dict.fromkeys(selectors_in(new)) if css and css not in selectors_in(old)]
    for source in samples:
        if idle:
            document = parse_page(source)
            idle = [css for css in idle if document.select_one(css) is None]
    return idle if samples else []


def _patterns(settings: Settings, url: str) -> list[str]:
    site = settings.site_of(url)
    return [*site.crawl.include, *site.crawl.exclude, *site.text.noindex]


def _verdicts(home: Home, settings: Settings, pages: Sequence[Page]) -> list[str]:
    """For each page, the pattern that keeps it out of searches, in words; empty if none does."""
    rules = Rules(policy_of(home, settings))

    def verdict(page: Page) -> str:
        site = settings.site_of(page.url, page.file)
        if cause := rules.exclusion(page.url, page.file):
            return re.sub(r"in the site's exclude\Z", _EXCLUDED, cause)
        if pattern := first_match(page.url, site.text.noindex):
            return f"it matches {pattern!r} under Follow only"
        is_start = typed_subtree(page.url) in map(typed_subtree, site.crawl.start or [site.url or page.url])
        is_left_out = site.crawl.include and not (is_start or matches_any(page.url, site.crawl.include))
        return _NOT_INCLUDED if is_left_out else ""

    return list(map(verdict, pages))


def _groups(urls_by_cause: dict[str, list[str]]) -> list[PageGroup]:
    groups = (PageGroup(cause, len(urls), sorted(urls)[:_EXAMPLES]) for cause, urls in urls_by_cause.items())
    return sorted(groups, key=lambda group: -group.pages)


def _aspects(old: Settings, new: Settings, samples: list[Source], has_chosen: bool) -> list[Aspect]:
    """What would be read differently, each field that is new or changed, and all of a chosen page."""
    pairs = [(source.url, _read(source, old), _read(source, new)) for source in samples]
    edited = {
        f"Field “{name}”"
        for source in samples
        for name, rule in new.site_of(source.url).text.fields.items()
        if rule != old.site_of(source.url).text.fields.get(name)
    }
    aspects = []
    for label in dict.fromkeys(label for _, before, after in pairs for label in (*after, *before)):
        readings = [Reading(url, before.get(label, ""), after.get(label, "")) for url, before, after in pairs]
        changed = [each for each in readings if each.before != each.after]
        if changed or has_chosen or label in edited:
            examples = list(dict.fromkeys([*(readings[:1] if has_chosen else ()), *changed]))[:_EXAMPLES]
            aspects.append(Aspect(label, sum(bool(each.after) for each in readings), len(changed), examples))
    return aspects


def _read(source: Source, settings: Settings) -> dict[str, str]:
    """What a page reads as under these settings, by label. Patterns are left out: they are told of apart."""
    rules = replace(settings.site_of(source.url, source.file).text, noindex=())
    copy = extract(replace(source, rules=rules)).copy
    if copy is None or not copy.content:
        return {}
    content = unpack_content(copy.content)
    words = sum(len(passage.text.split()) for passage in content.passages)
    opening = " ".join(passage.text for passage in quotable(content).passages)
    return {
        "Title": content.title,
        "Date": str(datetime.fromtimestamp(copy.date, UTC).date()) if copy.date and content.dated else "",
        "Image": content.facts.image if content.facts else "",
        "Main text": f"{counted(words, 'word')}: {_short(opening)}".removesuffix(": ") if words else "",
        **{
            f"Field “{name}”": _short(content.fields.get(name, "").replace("\n", " · "))
            for name in rules.fields
        },
    }


def _short(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1].replace("\n", " ") + "…"
