"""What passes between the crawler, the extractors and the store."""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct


class Lead(NamedTuple):
    """A URL in a crawl's frontier."""

    id: int
    url: str
    root: str
    """The folder that links from this URL must stay inside."""
    depth: int = 0
    """Links followed from the start URL. A redirect adds none."""
    redirects: int = 0


class Link(Struct, frozen=True, array_like=True, gc=False):
    """All the links from one page to one other."""

    id: int
    url: str
    text: str
    """Their distinct texts, one a line."""


class Outcome(StrEnum):
    KEPT = "kept"
    NOINDEX = "noindex"
    REDIRECT = "redirect"
    GONE = "gone"
    BLOCKED = "blocked"
    SKIPPED = "skipped"
    FAILED = "failed"
    """The only outcome that leaves the page's last good copy as it is."""


class Copy(Struct, frozen=True):
    """A page as the store keeps it."""

    original: bytes
    """The response body, compressed."""
    content_type: str
    size: int
    content: bytes
    """The packed `indexer.content.Content`; empty if the page may not be indexed."""
    digest: int | None
    """Equal for pages that read the same, which are then one document of the index."""
    date: int | None
    recipe: int
    """Identifies the extractor and rules that made `content`."""


class Hints(Struct, frozen=True):
    """What a page's markup tells a crawler, besides its links."""

    canonical: str | None = None
    feeds: tuple[str, ...] = ()
    asks_for_password: bool = False
    has_scripts: bool = False


class Visit(Struct, frozen=True):
    """The result of asking for one URL."""

    url: str
    outcome: Outcome
    reason: str = ""
    status: int | None = None
    etag: str | None = None
    last_modified: str | None = None
    robots: str = ""
    """The X-Robots-Tag headers, one a line."""
    redirect: str | None = None
    copy: Copy | None = None
    links: tuple[Link, ...] = ()
    hints: Hints = Hints()
    private: bool = False
