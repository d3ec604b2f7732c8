"""What a format's reader is given, and what it gives back."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from indexer.config.reading import SiteTextSettings
from indexer.content import Content
from indexer.visits import Hints, Link


class Source(Struct, frozen=True):
    """A response or a file, with the rules of its site."""

    url: str
    body: bytes
    content_type: str
    rules: SiteTextSettings = SiteTextSettings()
    status: int | None = None
    etag: str | None = None
    last_modified: str | None = None
    robots: str = ""
    private: bool = False


class Reading(Struct, frozen=True):
    content: Content
    links: tuple[Link, ...] = ()
    date: datetime | None = None
    """The date that the page itself states."""
    robots: frozenset[str] = frozenset()
    redirect: str | None = None
    hints: Hints = Hints()


def one_line(text: str, limit: int = 300) -> str:
    return " ".join(text[: 8 * limit].split())[:limit]


def lines(texts: Iterable[str]) -> str:
    return "\n".join(filter(None, map(one_line, texts)))
