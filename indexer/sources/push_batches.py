"""Checks the items that a program pushes, and tells it which of them were refused."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from msgspec import Meta, Raw, Struct, json

from indexer.config.settings import Settings
from indexer.errors import InputError
from indexer.extract.source import Source
from indexer.sources.json_bodies import JSON_ERRORS, items_in
from indexer.sources.push_documents import PushedDocument, source_of

MAX_ITEMS = 10_000
"""Documents or addresses in one request."""
MAX_DOCUMENTS_MB = 128
OUT_OF_SCOPE = "the token is not for this site"
_SHOWN_URL = 300

MayChange = Callable[[str], bool]


class Refusal(Struct, frozen=True):
    """One item of a request that had no effect."""

    index: Annotated[int, Meta(description="Its place in the request, counted from 0.")]
    url: Annotated[str | None, Meta(description="Its address, if it has one.")]
    error: Annotated[str, Meta(description="The cause.")]


class _Addressed(Struct):
    url: str


def refusal(index: int, url: str | None, cause: object) -> Refusal:
    return Refusal(index, url and url[:_SHOWN_URL], str(cause)[:500].removesuffix("."))


def check_count(items: list[Any]) -> None:
    if len(items) > MAX_ITEMS:
        raise InputError(f"A request may hold {MAX_ITEMS:,} items, and this one has more.")


def documents_in(body: bytes) -> list[Raw]:
    """The JSON of each document. It is not looked into, so a bad one costs only itself."""
    documents = items_in(body, MAX_ITEMS + 1)
    check_count(documents)
    return documents


def checked(index: int, raw: Raw, settings: Settings, may_change: MayChange) -> Source | Refusal:
    try:
        source = source_of(json.decode(raw, type=PushedDocument), settings)
    except (*JSON_ERRORS, InputError) as error:
        return refusal(index, _address_in(raw), error)
    return source if may_change(source.url) else refusal(index, source.url, OUT_OF_SCOPE)


def checked_addresses(
    given: Sequence[str], read: Callable[[str], str], may_change: MayChange
) -> tuple[dict[int, str], list[Refusal]]:
    """The addresses that `read` takes and the caller may change, by their place; and the refusals of the others."""
    urls, refused = {}, []
    for index, each in enumerate(given):
        try:
            if not may_change(url := read(each)):
                raise InputError(OUT_OF_SCOPE)
            urls[index] = url
        except InputError as error:
            refused.append(refusal(index, each, error))
    return urls, refused


def _address_in(raw: Raw) -> str | None:
    try:
        return json.decode(raw, type=_Addressed).url
    except JSON_ERRORS:
        return None
