"""Queues the pages that a program reports as changed. `crawler.pings` fetches them."""

from collections.abc import Collection, Iterator, Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct

from indexer.batching import batches
from indexer.lifecycle.images import due_image_urls
from indexer.lifecycle.rules import load_rules
from indexer.model.page import Page, PageState
from indexer.model.rules import EXCLUDED
from indexer.sources.json_bodies import decoded
from indexer.sources.known_sites import KnownSites
from indexer.sources.push_batches import (
    MAX_ITEMS,
    MayChange,
    Refusal,
    checked_addresses,
    refusal,
)
from indexer.sources.push_documents import WebAddress, web_address
from indexer.store import pages, pings
from indexer.store.database import Connection, Store, now
from indexer.urls.identity import page_id

UNKNOWN = "it is not in a site that Scavo has crawled; check its scheme, its host and its folder"
WAS_PUSHED = "it was pushed, so only another push changes it"
WAS_REMOVED = "the operator removed it, so only a crawl brings it back"
_ADDRESS_KEYS = ("url", "urls", "urlList", "link", "permalink", "post_permalink")
_MAX_NESTING = 6


class Addresses(Struct, frozen=True):
    urls: Annotated[
        list[WebAddress],
        Meta(
            max_length=MAX_ITEMS,
            extra_json_schema={"minItems": 1},
            description="Whole http or https addresses.",
        ),
    ]


def addresses_in(body: bytes) -> tuple[list[str], bool]:
    """The addresses in a webhook's JSON, and whether they were searched for in a shape that is not ours."""
    given = decoded(body, dict[str, Any] | list[Any])
    if isinstance(given, dict) and "urls" in given:
        return decoded(body, Addresses).urls, False
    if isinstance(given, list) and all(isinstance(each, str) for each in given):
        return given, False
    return list(dict.fromkeys(_addresses(given, False, _MAX_NESTING))), True


def _addresses(value: object, is_address: bool, levels: int) -> Iterator[str]:
    if isinstance(value, str) and is_address:
        yield value
    elif isinstance(value, list) and levels:
        for each in value:
            yield from _addresses(each, is_address, levels - 1)
    elif isinstance(value, dict) and levels:
        for key, each in value.items():
            yield from _addresses(each, key in _ADDRESS_KEYS, levels - 1)


def queue_pings(store: Store, given: Sequence[str], may_change: MayChange) -> tuple[list[str], list[Refusal]]:
    """Returns the addresses that will be fetched, and the refusals of the others."""
    urls, refused = checked_addresses(given, web_address, may_change)
    with store.reading() as connection:
        causes = kept_out(connection, list(urls.values()))
        known = KnownSites().roots_of(connection, urls.values())
        for index, url in list(urls.items()):
            if cause := causes.get(url) or ("" if url in known else UNKNOWN):
                refused.append(refusal(index, given[index], cause))
                del urls[index]
    if urls:
        with store.writing() as connection:
            pings.add(connection, dict.fromkeys(urls.values(), now(connection)))
    return list(urls.values()), sorted(refused, key=lambda each: each.index)


def queue_images(
    connection: Connection, page_ids: Collection[int], may_fetch: MayChange = lambda _: True
) -> None:
    """Queues the due images of a few hundred pinged or pushed pages, if they lie in the known sites."""
    known, due = KnownSites(), due_image_urls(connection, page_ids)
    urls = [url for url in due if known.folder_of(connection, url) and may_fetch(url)]
    pings.add(connection, dict.fromkeys(urls, now(connection)), pings.FOR_IMAGE)


def kept_out(connection: Connection, urls: Sequence[str]) -> dict[str, str]:
    """The URLs for which no answer would be saved, each with the cause. A ping lifts no removal."""
    rules, causes = load_rules(connection), {}
    for batch in batches(urls):
        stored = pages.states(connection, list(map(page_id, batch)))
        for url in batch:
            page = stored.get(page_id(url)) or Page(0, url)
            is_removed = page.state is PageState.REMOVED and page.reason != EXCLUDED
            if cause := rules.exclusion(url):
                causes[url] = cause
            elif page.is_pushed:
                causes[url] = WAS_PUSHED
            elif is_removed or (not page.has_text and rules.deletion(url, since=0)):
                causes[url] = WAS_REMOVED
    return causes
