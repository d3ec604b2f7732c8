"""Explains why a page is or is not found, and why it ranks where it does."""

from msgspec import Struct
from msgspec.structs import replace

from indexer.admin.image_status import image_lines
from indexer.admin.meaning_status import page_meaning
from indexer.admin.pin_states import LINK, pin_states
from indexer.admin.scan_status import scan_status
from indexer.admin.wording import counted, local_time
from indexer.config.settings import Settings
from indexer.indexing.documents import documents
from indexer.lifecycle.rules import load_rules
from indexer.model.content import unpack_content
from indexer.model.field_values import field_values
from indexer.model.filters import ARCHIVE, LISTING
from indexer.model.page import Page, PageState
from indexer.model.visit import Outcome
from indexer.query.pins import pin_label
from indexer.search.request import Request
from indexer.search.searcher import Searcher
from indexer.store import documents as stored
from indexer.store import history, pages, pings, reports
from indexer.store.database import Connection, Store
from indexer.store.reports import PageDetails
from indexer.urls.identity import page_id
from indexer.urls.local_links import real_url
from indexer.urls.subtrees import spellings_of

_TEXT_SHOWN = 600
_MAX_LINES = 20
Section = tuple[str, list[str]]


class Explanation(Struct, frozen=True):
    url: str
    verdict: str
    searchable: bool
    sections: list[Section]


def why(store: Store, searcher: Searcher, url: str, query: str = "") -> Explanation:
    """Explains one page. It tells of private pages too, so it is for the operator alone."""
    with store.reading() as connection:
        url = max(spellings_of(real_url(url)), key=lambda each: _how_well_known(connection, page_id(each)))
        key = page_id(url)
        page = reports.page(connection, key)
        verdict = _verdict(connection, url, page)
        sections = [
            ("Visits", _visits(connection, key, page)),
            ("Linked from", _sources(connection, key)),
            ("Redirects", _redirects(connection, key)),
            ("Duplicates", _duplicates(connection, page)),
        ]
        packed = pages.content(connection, key)
    sections.append(("Pins", _pins(searcher, url)))
    digest = page.digest if page else None
    if digest is not None:
        with store.reading() as connection:
            meaning = page_meaning(connection, searcher.settings(), digest)
            sections.append(("Scans", _scans(connection, packed)))
        sections.append(("Image", image_lines(store, key)))
        sections.append(("Text kept", [*_text(store, digest, packed), meaning]))
        sections.append(("Tabs and fields", _tabs_and_fields(store, searcher.settings(), digest)))
    if query.strip() and digest is not None:
        sections.append((f"For “{query}”", _ranking(searcher, url, query)))
    return Explanation(url, verdict, digest is not None, [section for section in sections if section[1]])


def _how_well_known(connection: Connection, key: int) -> tuple[bool, ...]:
    page = reports.page(connection, key)
    return (
        bool(page and page.digest),
        bool(page and page.checked_at),
        bool(reports.skip_reason(connection, key)),
        bool(page),
    )


def _verdict(connection: Connection, url: str, details: PageDetails | None) -> str:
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
    if skip_reason:
        return f"It is not searchable, because the crawl did not go there: {skip_reason}."
    if reports.linking(connection, key)[0]:
        return "It is not searchable: pages link to it, but no crawl has followed their links."
    return "It is not searchable: no crawled page, sitemap or feed links to it. Links marked nofollow do not count."


def _why_not_run(page: Page) -> str:
    if page.reason:
        return f"failed ({page.reason})"
    return "drew nothing or were not run (the site's `render`)"


def _visits(connection: Connection, key: int, page: PageDetails | None) -> list[str]:
    if page is None:
        return []
    asked_at = max(page.visited_at, page.checked_at or 0)
    lines = [f"{local_time(asked_at)}  last asked for: {page.reason or page.outcome}"]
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
        lines.append(f"{local_time(event.at)}  {event.kind}" + (f": {event.reason}" if event.reason else ""))
    return lines


def _sources(connection: Connection, key: int) -> list[str]:
    count, sources = reports.linking(connection, key)
    lines = [url + "".join(f"  “{line}”" for line in text.splitlines()[:3]) for url, text in sources]
    if count > len(lines):
        lines.append(f"and {count - len(lines):,} more")
    return lines


def _redirects(connection: Connection, key: int) -> list[str]:
    lines = [f"from {url}" for url in reports.redirecting(connection, key)]
    chain = pages.redirect_chain(connection, key)
    lines += [f"to {page.url}: {'searchable' if page.is_searchable else page.reason}" for page in chain[1:]]
    last = reports.page(connection, chain[-1].id) if chain else None
    if last and last.redirect_id in {page.id for page in chain}:
        lines.append("and back, in a circle")
    elif last and last.redirect_id is not None:
        skip_reason = reports.skip_reason(connection, last.redirect_id) or "its turn has not come"
        lines.append(f"to {pages.unpack_hints(last.hints).redirect}, which was not fetched: {skip_reason}")
    return lines


def _duplicates(connection: Connection, page: PageDetails | None) -> list[str]:
    if page is None or page.digest is None:
        return []
    urls = [each.url for each in stored.duplicate_groups(connection, [page.digest])[0].pages]
    lines = [f"It has the same text as {url}" for url in urls[:_MAX_LINES] if url != page.url]
    if lines:
        lines.append(f"All {len(urls):,} are one result, shown as {urls[0]}")
    canonical = pages.unpack_hints(page.hints).canonical
    if canonical and canonical not in urls:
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


def _pins(searcher: Searcher, url: str) -> list[str]:
    settings = searcher.settings()
    pins = tuple(pin for pin in settings.pin if pin_label(url) in map(pin_label, pin.urls))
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


def _ranking(searcher: Searcher, url: str, query: str) -> list[str]:
    ranking = searcher.standing(Request.from_parameters({"q": [query]}, private=True), url)
    if ranking is None:
        return [
            "The index has not caught up with the store. The next crawl, or `scavo rebuild`, adds the page."
        ]
    lines = [f"The query is corrected to “{ranking.correction}”."] if ranking.correction else []
    if ranking.similarity is not None:
        lines.append(f"Its nearest passage has a similarity of {ranking.similarity:.2f} to the query.")
    if ranking.hit is None:
        missing = ", ".join(ranking.lacks)
        cause = f"it lacks {missing}" if missing else "a phrase, +word, filter or NOT rules it out"
        if missing and ranking.similarity is not None:
            cause += ", and its meaning is not near enough"
        return [*lines, f"It is not among the {counted(ranking.total, 'result')}: {cause}."]
    lines += [f"It ranks {ranking.rank:,} of {ranking.total:,}, with a score of {ranking.hit.score:.2f}."]
    if ranking.folded:
        lines.append(f"It is folded into {ranking.hit.url}, which is nearly the same, or a translation.")
    for part in ranking.hit.explanation or ():
        if round(part.score, 2):
            fields = ", ".join(f"{name} {score:.2f}" for name, score in part.fields.items())
            lines.append(f"{part.score:6.2f}  {part.name}" + (f" ({fields})" if fields else ""))
    return lines
