"""Decides who may see a thumbnail. The rules for pages apply to each address that its image came by."""

from collections.abc import Iterable

from msgspec.structs import replace

from indexer.lifecycle.visibility import Rules
from indexer.model.page import Page, PageSource, Visibility
from indexer.model.thumbnails import ImageAddress


def image_visibility(rules: Rules, addresses: Iterable[ImageAddress]) -> Visibility:
    """Only those who may see every one of the addresses may see the image."""
    each = [_visibility(rules, address) for address in addresses]
    audiences = [set(seen_by.audience.split()) for seen_by in each if seen_by.private]
    return Visibility(
        bool(audiences),
        " ".join(sorted(set.intersection(*audiences))) if audiences else "",
        next((seen_by.hidden_because for seen_by in each if seen_by.hidden_because), ""),
    )


def _visibility(rules: Rules, address: ImageAddress) -> Visibility:
    """What credentials have opened stays private, even under `public = true`, until it is fetched without them."""
    url, file = address.url, address.file
    source = PageSource.FOLDER if file else PageSource.CRAWL
    seen_by = rules.visibility(
        Page(0, url, source=source, file=file, fetched_privately=address.had_credentials or bool(file))
    )
    return replace(seen_by, private=seen_by.private or address.had_credentials)
