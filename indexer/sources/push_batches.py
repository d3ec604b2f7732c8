"""Splits what a program pushes into its items, and tells it which of them were refused."""

from collections.abc import Callable
from typing import Annotated, Any

from msgspec import DecodeError, Meta, Raw, Struct, json

from indexer.config.settings import Settings
from indexer.errors import InputError
from indexer.extract.source import Source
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


def decoded(body: bytes, kind: Any) -> Any:
    try:
        return json.decode(body.removeprefix(b"\xef\xbb\xbf"), type=kind)
    except (DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"The request's body cannot be used. {str(error)[:500]}.") from None


def check_count(items: list[Any]) -> None:
    if len(items) > MAX_ITEMS:
        raise InputError(f"A request may hold {MAX_ITEMS:,} items, and this one has {len(items):,}.")


def documents_in(body: bytes) -> list[Raw]:
    """The JSON of each document, of one or of a list. It is not looked into, so a bad one costs only itself."""
    is_list = body[:1000].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[")
    documents: list[Raw] = decoded(body, list[Raw]) if is_list else [decoded(body, Raw)]
    check_count(documents)
    return documents


def checked(index: int, raw: Raw, settings: Settings, may_change: MayChange) -> Source | Refusal:
    try:
        source = source_of(json.decode(raw, type=PushedDocument), settings)
    except (DecodeError, UnicodeError, RecursionError, InputError) as error:
        return refusal(index, _address_in(raw), error)
    return source if may_change(source.url) else refusal(index, source.url, OUT_OF_SCOPE)


def _address_in(raw: Raw) -> str | None:
    try:
        return json.decode(raw, type=_Addressed).url
    except (DecodeError, UnicodeError, RecursionError):
        return None
