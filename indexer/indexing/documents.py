"""The one route from stored pages to the index's documents."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from urllib.parse import unquote, urlsplit

from msgspec import msgpack
from msgspec.structs import replace

from indexer.analysis.words import clean
from indexer.batching import batches
from indexer.config.settings import Settings
from indexer.extract.boilerplate import Boilerplate, SamplePage, learn, without_boilerplate
from indexer.extract.meta_only import meta_only
from indexer.extract.scans import with_scan_texts
from indexer.extract.titles import best_title
from indexer.indexing.listings import listing_of, without_borrowed_names
from indexer.indexing.translations import native_first, translation
from indexer.model.content import Content, unpack_content
from indexer.model.document import Document, Record, midnight
from indexer.model.facts import Facts
from indexer.model.filters import SIDE_PAGE, acronym_labels, labels_of, site_name_label
from indexer.model.page import Visibility
from indexer.model.thumbnails import thumbnail_path
from indexer.store import documents as stored
from indexer.store import outbox, scans, thumbnails
from indexer.store.database import Store
from indexer.store.outbox import Change
from indexer.urls.subtrees import host_of, typed_subtree

_SAMPLE = 400
_MAX_LINK_TEXTS = 2000
_MAX_LINKED = 20
_PAGE_ENDING = re.compile(r"(?:/index|/default)?\.(?:[sx]?html?|php\d?|aspx?|jsp|cfm)$", re.IGNORECASE)


def documents(store: Store, digests: Iterable[int]) -> Iterator[Document]:
    """The documents of those digests that some page still has."""

    @lru_cache(maxsize=256)
    def boilerplate_of(host: str, seen_by: Visibility) -> Boilerplate:
        with store.reading() as connection:
            packed = stored.site_boilerplate(connection, host, seen_by)
        return msgpack.decode(packed, type=Boilerplate) if packed else Boilerplate()

    for batch in batches(digests, 200):
        with store.reading() as connection:
            groups = stored.duplicate_groups(connection, batch)
            shown = thumbnails.shown(connection, batch)
        for group in groups:
            first = group.pages[0]
            thumbnail = thumbnail_path(first.id, shown[first.id]) if first.id in shown else ""
            yield _document(store, group, boilerplate_of(first.host, first.visibility), thumbnail)


def _document(
    store: Store, group: stored.DuplicateGroup, boilerplate: Boilerplate, thumbnail: str
) -> Document:
    first = group.pages[0]
    content = _with_scans(store, _group_content(group, boilerplate))
    alternates, facts = content.alternates, _shown_facts(content, boilerplate)
    is_side_page, date = content.side_page, _date(content, group.pages)
    link_texts = _link_texts(group.link_texts, boilerplate)
    title, left_out, site_name = best_title(
        content, first.url, (text for _, text in link_texts), boilerplate.titles
    )
    if listing := listing_of(content, first.url):
        content = without_borrowed_names(content, listing)
    if content.meta_only:
        content = meta_only(
            content, _linked_contents(store, first, boilerplate) if content.meta_only == "links" else ()
        )
    language = (boilerplate.language if content.language_guessed else "") or content.language
    record = Record(
        urls=tuple(native_first([page.url for page in group.pages], language)),
        title=title,
        description="" if content.max_snippet == 0 else content.description,
        type=content.type,
        language=language,
        size=first.size,
        date=date,
        fields={} if content.max_snippet == 0 else content.fields,
        max_snippet=content.max_snippet,
        facts=facts,
        thumbnail=thumbnail if facts and facts.image else "",
    )
    fields = {
        **content.fields,  # first, since a pushed field may have any name
        "title": title,
        "headings": _joined(content.headings, site_name),
        "terms": content.terms,
        # Each text once more for every doubling of the pages that use it, so that a menu does not drown the rest.
        "link_text": "".join([f"{text}\n" * count.bit_length() for count, text in link_texts]),
        "description": content.description,
        "keywords": content.keywords,
        "url_words": "\n".join(
            dict.fromkeys([*map(_url_words, record.urls[:10]), *filter(None, [content.file_name])])
        ),
        "alt": content.alt,
        "body": "\n".join(passage.text for passage in content.passages),
        "template": _joined(content.template, left_out, facts.words if facts else ""),
        "unquoted": content.unquoted,
    }
    if content.meta_only:
        fields |= {"link_text": "", "url_words": "", "template": left_out}
    starts = accumulate((len(passage.text.encode()) + 1 for passage in content.passages), initial=0)
    host = host_of(first.url)
    anchors = tuple(zip(starts, (passage.anchor for passage in content.passages), strict=False))
    return Document(
        group.digest,
        record,
        fields,
        labels_of(record, first.private).union(
            acronym_labels(title, fields["body"]),
            listing.labels if listing else (),
            [SIDE_PAGE] if is_side_page else (),
            [site_name_label(host, boilerplate.name)] if boilerplate.name and host else (),
        ),
        anchors,
        group.link_texts.total(),
        translation(record.urls, language, alternates),
        listing.series if listing else 0,
    )


def _date(content: Content, pages: list[stored.Duplicate]) -> int | None:
    """An event's first day; or else what the page says, what a feed or sitemap says, or its header."""
    if content.facts and content.facts.first_day:
        return midnight(content.facts.first_day)
    listed = (page.listed_date for page in pages if page.listed_date and not content.dated)
    return next(listed, pages[0].date)


def _shown_facts(content: Content, boilerplate: Boilerplate) -> Facts | None:
    """A page that allows no snippet shows only its kind and dates. The site's logo is no page's image."""
    facts = content.facts
    if facts and content.max_snippet == 0:
        return Facts(facts.kind, starts=facts.starts, ends=facts.ends)
    return replace(facts, image="") if facts and facts.image in boilerplate.images else facts


def _joined(*texts: str) -> str:
    return "\n".join(filter(None, texts))


def _group_content(group: stored.DuplicateGroup, boilerplate: Boilerplate) -> Content:
    """Pages that read the same may still differ in their boilerplate, such as an `<aside>`. All of it counts."""
    page_ids = {page.id for page in group.pages}
    first, *others = (
        without_boilerplate(unpack_content(packed), boilerplate, page_ids) for packed in group.contents
    )
    if not others:
        return first
    lines = (line for content in (first, *others) for line in content.template.split("\n"))
    return replace(first, template="\n".join(dict.fromkeys(lines)))


def _with_scans(store: Store, content: Content) -> Content:
    if content.scans_id is None:
        return content
    with store.reading() as connection:
        texts = scans.texts(connection, content.scans_id)
    return with_scan_texts(content, texts) if texts else content


def _link_texts(link_texts: Counter[str], boilerplate: Boilerplate) -> list[tuple[int, str]]:
    """The number of pages that use each text, and the text; the commonest first."""
    counts: dict[str, int] = {}
    for text, count in link_texts.items():
        for line in text.split("\n"):
            counts[line] = counts.get(line, 0) + count
    lines = sorted(
        (-count, line) for line, count in counts.items() if line and line not in boilerplate.idle_links
    )
    return [(-count, line) for count, line in lines[:_MAX_LINK_TEXTS]]


def _linked_contents(store: Store, page: stored.Duplicate, boilerplate: Boilerplate) -> list[Content]:
    """The pages of its site that a page links to, other than through the site's menu."""
    with store.reading() as connection:
        links = stored.links_of(connection, page.id)
        own = [link.id for link in links if link.text not in boilerplate.owners][: 10 * _MAX_LINKED]
        packed = stored.linked(connection, own, page)[:_MAX_LINKED]
    return [without_boilerplate(unpack_content(content), boilerplate, ()) for content in packed]


def note_filled_from_links(store: Store, settings: Settings, hosts: Collection[str]) -> None:
    """Puts a host's documents into the outbox if they are filled from the pages that they link to."""
    filled_from_links = {
        typed_subtree(site.url).partition("/")[0]
        for site in settings.site
        if site.url and site.text.meta_only and site.text.missing_meta == "links"
    }
    for host in filled_from_links.intersection(hosts):
        with store.writing() as connection:
            outbox.note(connection, Change.DOCUMENTS, stored.searchable(connection, host))


def _url_words(url: str) -> str:
    parts = urlsplit(url)
    # The folders above a local file say where the disk is mounted, not what the file is about.
    path = parts.path if parts.netloc else "/".join(parts.path.split("/")[-2:])
    return clean(unquote(_PAGE_ENDING.sub("", path)))


def learn_boilerplate(store: Store, hosts: Iterable[str]) -> None:
    """Learns each host's boilerplate anew. Where it has changed, the documents that it applies to go into the outbox.

    A page's is learned only from pages that all its readers may see, so that hidden ones leave no trace in it.
    """
    for host in hosts:
        with store.reading() as connection:
            private = stored.private_visibilities(connection, host)
        for seen_by in (Visibility(), *private):
            _learn(store, host, seen_by, [other.audience for other in private if other.covers(seen_by)])


def _learn(store: Store, host: str, seen_by: Visibility, audiences: Collection[str]) -> None:
    with store.reading() as connection:
        before = stored.site_boilerplate(connection, host, seen_by)
        sample = [
            SamplePage(key, url, unpack_content(content), links)
            for key, url, _, content, links in stored.sample(connection, host, _SAMPLE, audiences)
        ]
    packed = msgpack.encode(learn(sample), order="deterministic")
    if packed != before:
        with store.writing() as connection:
            stored.save_boilerplate(connection, host, seen_by, packed)
            outbox.note(connection, Change.DOCUMENTS, stored.searchable(connection, host, seen_by))
