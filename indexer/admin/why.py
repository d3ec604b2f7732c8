"""Explains why a page is or is not found, and why it ranks where it does."""

from collections.abc import Callable
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from indexer.admin.callers import is_within
from indexer.admin.image_status import image_lines
from indexer.admin.meaning_status import page_meaning
from indexer.admin.pin_states import LINK, pin_states
from indexer.admin.scan_status import scan_status
from indexer.admin.why_missing import is_on_unknown_site, never_met, other_spellings
from indexer.admin.why_ranked import ranking_lines
from indexer.admin.wording import local_time
from indexer.config.settings import Settings
from indexer.indexing.documents import documents
from indexer.lifecycle.rules import load_rules
from indexer.model.content import unpack_content
from indexer.model.field_values import field_values
from indexer.model.filters import ARCHIVE, LISTING
from indexer.model.page import Page, PageState
from indexer.model.visit import Outcome
from indexer.query.pins import pin_label
from indexer.search.searcher import Searcher
from indexer.store import documents as stored
from indexer.store import history, pages, pings, reports
from indexer.store.database import Connection, Store
from indexer.store.reports import PageDetails
from indexer.urls.identity import page_id
from indexer.urls.local_links import real_url
from indexer.urls.subtrees import host_of, spellings_of

_TEXT_SHOWN = 600
_MAX_LINES = 20
Section = tuple[str, list[str]]
MayName = Callable[[str], bool]
"""Whether the asker may hear of an address."""
_ANSWERS = {
    Outcome.KEPT: "it was read",
    Outcome.UNCHANGED: "it had not changed",
    Outcome.NOINDEX: "it asks not to be indexed",
    Outcome.REDIRECT: "it redirects",
    Outcome.SITEMAP: "it is a sitemap or a feed",
    Outcome.WAITING: "it waits for the next refresh",
}
_EVENTS = {
    "new": "It became searchable",
    "changed": "Its text changed",
    "gone": "It was taken out",
    "closed": "It was closed to the public",
    "restored": "It was put back",
}


class Explanation(Struct, frozen=True):
    url: str
    verdict: str
    searchable: bool
    sections: list[Section]
    spelling: str = ""
    """A sentence, if `url` is another spelling of what was asked about."""


def why(store: Store, searcher: Searcher, url: str, query: str = "", site: str = "") -> Explanation:
    """Explains one page, even a private one. For the owner of a `site`, it tells nothing of other sites."""

    def may_name(other: str) -> bool:
        return not site or is_within(other, [site])

    with store.reading() as connection:
        asked = max(spellings_of(real_url(url)), key=lambda each: _how_well_known(connection, page_id(each)))
        url = _as_known(connection, asked, may_name)
        key = page_id(url)
        page = reports.page(connection, key)
        verdict = _verdict(connection, url, page, may_name)
        sections = [
            ("Visits", _visits(connection, key, page)),
            ("Linked from", _sources(connection, key, may_name if site else None)),
            ("Redirects", _redirects(connection, key, may_name)),
            ("Duplicates", _duplicates(connection, page, may_name)),
        ]
        packed = pages.content(connection, key)
    sections.append(("Pins", _pins(searcher, url, may_name)))
    digest = page.digest if page else None
    if digest is not None:
        with store.reading() as connection:
            meaning = page_meaning(connection, searcher.settings(), digest)
            sections.append(("Scans", _scans(connection, packed)))
        sections.append(("Image", image_lines(store, key)))
        sections.append(("Text kept", [*_text(store, digest, packed), meaning]))
        sections.append(("Tabs and fields", _tabs_and_fields(store, searcher.settings(), digest)))
    if query.strip() and digest is not None:
        sections.append((f"For “{query}”", ranking_lines(searcher, url, query, site)))
    note = f"No crawl has read {asked}. This is about {url}, which differs only in spelling."
    spelling = "" if url == asked else note
    return Explanation(url, verdict, digest is not None, [each for each in sections if each[1]], spelling)


def _as_known(connection: Connection, url: str, may_name: MayName) -> str:
    """The URL, or if nothing is known of it, its best known spelling. A rule against the URL itself comes first."""
    if any(_how_well_known(connection, page_id(url))) or load_rules(connection).exclusion(url):
        return url
    spellings = [url, *filter(may_name, other_spellings(url))]
    return max(spellings, key=lambda each: _how_well_known(connection, page_id(each)))


def _how_well_known(connection: Connection, key: int) -> tuple[bool, ...]:
    page = reports.page(connection, key)
    return (
        bool(page and page.digest),
        bool(page and page.checked_at),
        bool(reports.skip_reason(connection, key)),
        bool(page),
    )


def _verdict(connection: Connection, url: str, details: PageDetails | None, may_name: MayName) -> str:
    """Speaks from the page's state and today's rules, which are what decides whether it is found."""
    key, rules = page_id(url), load_rules(connection)
    page = pages.states(connection, [key]).get(key) or Page(key, url)
    if page.is_searchable:
        verdict = "It was pushed, and is searchable" if page.is_pushed else "It is searchable"
        if page.visibility.private:
            verdict += f", but only for those who may see private pages ({rules.privacy(page)})"
        if page.outcome is Outcome.FAILED:
            return f"{verdict}, as its last good copy. The last visit failed: {page.reason}."
        if details and details.shell:
            return f"{verdict}, but it is an empty shell: its text is left to scripts, which {_why_not_run(page)}."
        return f"{verdict}, but {page.reason}." if page.reason else f"{verdict}."
    if hidden_because := rules.visibility(page).hidden_because:
        return f"It is not searchable: {hidden_because}."
    if page.state is PageState.CLOSED:
        cause = page.reason if page.outcome is Outcome.CLOSED else "its last answer was a refusal"
        kept = " Its text is kept, and comes back when the page opens again." if page.has_text else ""
        return f"It is not searchable: it is closed to the public ({cause}).{kept}"
    if page.state is PageState.REMOVED or rules.deletion(url, since=0):
        cause = page.reason if page.state is PageState.REMOVED else "the operator removed it or its branch"
        return f"It is not searchable: {cause}. Only a crawl that you start brings it back."
    if (due_at := pings.due_at(connection, key)) is not None:
        return f"It is not searchable yet: it was pinged, and the worker fetches it from {local_time(due_at)} on."
    skip_reason = reports.skip_reason(connection, key)
    if page.outcome is Outcome.REDIRECT:
        return f"It is not searchable itself: it redirects ({page.reason})."
    if page.outcome and not (skip_reason and page.outcome is Outcome.UNREACHED):
        return f"It is not searchable: {page.reason}."
    unfinished = [crawl.id for crawl in history.latest(connection, 50) if crawl.finished_at is None]
    if crawl_id := reports.queued_in(connection, key, unfinished):
        return f"It is not searchable yet: it is queued in crawl {crawl_id}, which has not ended."
    if is_on_unknown_site(connection, url):
        aside = f" The crawl that met a link to it did not go there: {skip_reason}." if skip_reason else ""
        return f"It is not searchable: the site {host_of(url)} has not been added, or not crawled yet.{aside}"
    if skip_reason:
        return f"It is not searchable, because the crawl did not go there: {skip_reason}."
    if reports.linking(connection, key)[0]:
        return "It is not searchable: pages link to it, but no crawl has followed their links."
    return f"It is not searchable: {never_met(connection, url, may_name)}"


def _why_not_run(page: Page) -> str:
    if page.reason:
        return f"failed ({page.reason})"
    return "drew nothing or were not run (the site's `render`)"


def _visits(connection: Connection, key: int, page: PageDetails | None) -> list[str]:
    if page is None:
        return []
    asked_at = max(page.visited_at, page.checked_at or 0)
    answer = page.reason or _ANSWERS.get(Outcome(page.outcome), page.outcome)
    lines = [f"{local_time(asked_at)}  The last visit: {answer}"]
    if pages.unpack_hints(page.hints).stated:
        lines = [f"{local_time(page.visited_at)}  pushed through the API, so no crawl changes it"]
    if pages.unpack_hints(page.hints).is_rendered:
        lines.append("Its copy was rendered: it is what the page's JavaScript made of it.")
    elif pages.unpack_hints(page.hints).script_group:
        lines.append(
            "Its copy is the server's HTML, without what its JavaScript may add (the site's `render`)."
        )
    if waiting := reports.pending(connection, key):
        crawl_id, hold_id, reason = waiting
        until = f"waits in hold {hold_id}" if hold_id else "takes effect when that crawl ends"
        lines.append(f"Crawl {crawl_id} found a change ({reason or 'new text'}), which {until}.")
    for event in history.of_page(connection, key, 10):
        what = _EVENTS.get(event.kind, event.kind.capitalize())
        lines.append(f"{local_time(event.at)}  {what}" + (f": {event.reason}" if event.reason else ""))
    return lines


def _sources(connection: Connection, key: int, may_name: MayName | None) -> list[str]:
    count, sources = reports.linking(connection, key)
    if may_name:
        count, sources = 0, [source for source in sources if may_name(source[0])]
    lines = [url + "".join(f"  “{line}”" for line in text.splitlines()[:3]) for url, text in sources]
    if count > len(lines):
        lines.append(f"and {count - len(lines):,} more")
    return lines


def _redirects(connection: Connection, key: int, may_name: MayName) -> list[str]:
    lines = [f"from {url}" for url in reports.redirecting(connection, key) if may_name(url)]
    chain = list(takewhile(lambda page: may_name(page.url), pages.redirect_chain(connection, key)))
    lines += [f"to {page.url}: {'searchable' if page.is_searchable else page.reason}" for page in chain[1:]]
    last = reports.page(connection, chain[-1].id) if chain else None
    if last and last.redirect_id in {page.id for page in chain}:
        lines.append("and back, in a circle")
    elif (
        last and last.redirect_id is not None and not may_name(pages.unpack_hints(last.hints).redirect or "")
    ):
        lines.append("to another site")
    elif last and last.redirect_id is not None:
        skip_reason = reports.skip_reason(connection, last.redirect_id) or "its turn has not come"
        lines.append(f"to {pages.unpack_hints(last.hints).redirect}, which was not fetched: {skip_reason}")
    return lines


def _duplicates(connection: Connection, page: PageDetails | None, may_name: MayName) -> list[str]:
    if page is None or page.digest is None:
        return []
    urls = [each.url for each in stored.duplicate_groups(connection, [page.digest])[0].pages]
    named = list(filter(may_name, urls))
    lines = [f"It has the same text as {url}" for url in named[:_MAX_LINES] if url != page.url]
    if lines and may_name(urls[0]):
        lines.append(f"All {len(named):,} are one result, shown as {urls[0]}")
    canonical = pages.unpack_hints(page.hints).canonical
    if canonical and canonical not in urls and may_name(canonical):
        lines.append(
            f"It names {canonical} as canonical, but no such page has its text, so it stands on its own."
        )
    return lines


def _scans(connection: Connection, packed: bytes) -> list[str]:
    content = unpack_content(packed)
    if content.scans_id is None:
        return []
    return [
        f"Pages that have only images: {len(content.scans):,}.",
        str(scan_status(connection, content.scans_id)),
    ]


def _text(store: Store, digest: int, packed: bytes) -> list[str]:
    """Describes the text as the index has it, without the site's boilerplate."""
    lines = []
    for document in documents(store, [digest]):
        record = document.record
        words = document.fields["body"].split()
        left_out = sum(len(passage.text.split()) for passage in unpack_content(packed).passages) - len(words)
        boilerplate = f"; {left_out:,} more are the site's boilerplate" if left_out > 0 else ""
        lines += [f"Title: {record.title}", f"Type: {record.type}; language: {record.language or 'unknown'}"]
        lines.append(f"Words: {len(words):,}{boilerplate}")
        if ARCHIVE in document.labels:
            lines.append(
                "It is an archive: one of many lists that software makes. It ranks below other pages."
            )
        elif LISTING in document.labels:
            lines.append("It only lists other pages. Its name counts in full, and its text less.")
        if body := " ".join(words):
            lines.append(body if len(body) <= _TEXT_SHOWN else f"{body[:_TEXT_SHOWN]}…")
    return lines


def _pins(searcher: Searcher, url: str, may_name: MayName) -> list[str]:
    settings = searcher.settings()
    pins = tuple(pin for pin in settings.pin if pin_label(url) in map(pin_label, pin.urls))
    pins = tuple(replace(pin, urls=tuple(filter(may_name, pin.urls))) for pin in pins)
    lines = []
    for each in pin_states(replace(settings, pin=pins), searcher.index()) if pins else ():
        lines.append(str(each))
        if LINK in each.states.values():
            lines.append("This pin has a title, so it is shown although the page is not indexed.")
    return lines


def _tabs_and_fields(store: Store, settings: Settings, digest: int) -> list[str]:
    lines = []
    for document in documents(store, [digest]):
        for name, collection in settings.all_collections.items():
            if all(document.labels.intersection(group) for group in collection.filters()):
                lines.append(
                    f"It is in the collection {name}" + (", which is hidden." if collection.hidden else ".")
                )
        values = field_values(document.record)
        lines += [f"{name}: {'; '.join(each)}"[:_TEXT_SHOWN] for name, each in values.items()]
        lines += [
            f"It has no value for the facet {name}." for name in settings.all_facets if name not in values
        ]
    return lines
