"""The one route from stored pages to the index's documents."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from urllib.parse import unquote, urlsplit

from msgspec import msgpack

from indexer.analysis.words import clean
from indexer.batching import batches
from indexer.config.settings import Settings
from indexer.extract.boilerplate import Boilerplate, SamplePage, learn, without_boilerplate
from indexer.extract.meta_only import meta_only
from indexer.extract.titles import best_title
from indexer.model.content import PRIVATE_LINK, Content, unpack_content
from indexer.model.document import Document, Record
from indexer.model.filters import labels_of
from indexer.store import contents, outbox
from indexer.store import documents as stored
from indexer.store.database import Store
from indexer.store.outbox import Change
from indexer.urls.subtrees import typed_subtree

_SAMPLE = 400
_MAX_LINK_TEXTS = 2000
_MAX_LENDERS = 20
_PAGE_ENDING = re.compile(r"(?:/index|/default)?\.(?:[sx]?html?|php\d?|aspx?|jsp|cfm)$", re.IGNORECASE)


def documents(store: Store, digests: Iterable[int]) -> Iterator[Document]:
    """The documents of those digests that some page still has."""

    @lru_cache(maxsize=256)
    def template_of(host: str) -> Boilerplate:
        with store.reading() as connection:
            packed = stored.template(connection, host)
        return msgpack.decode(packed, type=Boilerplate) if packed else Boilerplate()

    for batch in batches(digests, 200):
        with store.reading() as connection:
            groups = stored.duplicate_groups(connection, batch)
        for twins in groups:
            yield _document(store, twins, template_of(twins.pages[0].host))


def _document(store: Store, twins: stored.DuplicateGroup, template: Boilerplate) -> Document:
    first = twins.pages[0]
    content = without_boilerplate(unpack_content(twins.content), template, {page.id for page in twins.pages})
    link_texts = _link_texts(twins.link_texts, template, first.private)
    title = best_title(content, first.url, (text for _, text in link_texts))
    if content.meta_only:
        content = meta_only(content, _lenders(store, first, template) if content.meta_only == "links" else ())
    record = Record(
        urls=tuple(page.url for page in twins.pages),
        title=title,
        description=content.description,
        type=content.type,
        language=(template.language if content.language_guessed else "") or content.language,
        size=first.size,
        date=first.date,
        fields=content.fields,
    )
    fields = {
        "title": title,
        "headings": content.headings,
        "terms": content.terms,
        # Each text once more for every doubling of the pages that use it, so that a menu does not drown the rest.
        "link_text": "".join([f"{text}\n" * count.bit_length() for count, text in link_texts]),
        "description": content.description,
        "keywords": content.keywords,
        "url_words": "\n".join(dict.fromkeys(map(_url_words, record.urls[:10]))),
        "alt": content.alt,
        "body": "\n".join(passage.text for passage in content.passages),
        "template": content.template,
        **content.fields,
    }
    if content.meta_only:
        fields |= {"link_text": "", "url_words": ""}
    starts = accumulate((len(passage.text.encode()) + 1 for passage in content.passages), initial=0)
    anchors = tuple(zip(starts, (passage.anchor for passage in content.passages), strict=False))
    return Document(
        twins.digest, record, fields, labels_of(record, first.private), anchors, twins.link_texts.total()
    )


def _link_texts(link_texts: Counter[str], template: Boilerplate, private: bool) -> list[tuple[int, str]]:
    """The number of pages that use each text, and the text; the commonest first."""
    counts: dict[str, int] = {}
    for text, count in link_texts.items():
        if private or not text.startswith(PRIVATE_LINK):
            for line in text.removeprefix(PRIVATE_LINK).split("\n"):
                counts[line] = counts.get(line, 0) + count
    lines = sorted(
        (-count, line) for line, count in counts.items() if line and line not in template.idle_links
    )
    return [(-count, line) for count, line in lines[:_MAX_LINK_TEXTS]]


def _lenders(store: Store, page: stored.Duplicate, template: Boilerplate) -> list[Content]:
    """The pages of its site that a page links to, other than through the site's menu."""
    with store.reading() as connection:
        links = contents.links_of(connection, page.id)
        own = [link.id for link in links if link.text not in template.owners][: 10 * _MAX_LENDERS]
        packed = contents.linked(connection, own, page.host, page.private)[:_MAX_LENDERS]
    return [without_boilerplate(unpack_content(content), template, ()) for content in packed]


def note_borrowers(store: Store, settings: Settings, hosts: Collection[str]) -> None:
    """Where pages are filled from those they link to, a change on a host may change any of its documents."""
    borrowing = {
        typed_subtree(site.url).partition("/")[0]
        for site in settings.site
        if site.url and site.text.meta_only and site.text.missing_meta == "links"
    }
    for host in borrowing.intersection(hosts):
        with store.writing() as connection:
            outbox.note(connection, Change.DOCUMENTS, stored.searchable(connection, host))


def _url_words(url: str) -> str:
    parts = urlsplit(url)
    # The folders above a local file say where the disk is mounted, not what the file is about.
    path = parts.path if parts.netloc else "/".join(parts.path.split("/")[-2:])
    return clean(unquote(_PAGE_ENDING.sub("", path)))


def learn_boilerplate(store: Store, hosts: Iterable[str]) -> None:
    """Where a host's template has changed, all its documents go into the backlog."""
    for host in hosts:
        with store.reading() as connection:
            before = stored.template(connection, host)
            specimens = [
                SamplePage(key, url, unpack_content(content), links)
                for key, url, _, content, links in stored.sample(connection, host, _SAMPLE)
            ]
        packed = msgpack.encode(learn(specimens), order="deterministic")
        if packed != before:
            with store.writing() as connection:
                stored.save_template(connection, host, packed)
                outbox.note(connection, Change.DOCUMENTS, stored.searchable(connection, host))
