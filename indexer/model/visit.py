"""What passes between the crawler, the extractors and the store."""

from enum import IntEnum, StrEnum
from typing import NamedTuple

from msgspec import Struct, field

from indexer.model.stated import Stated

ANYWHERE, NOWHERE = "http", ""
"""The roots of a crawl that follows every link, and of one that follows none."""

UNREAD = 0
"""The extractor version of a file that could not be read, or lacks its end. Each rebuild tries again: a limit or
a program may have changed."""


class Via(IntEnum):
    """How a crawl came by a URL."""

    LINK = 0
    START = 1
    GUESS = 2
    """A start that was typed without its scheme: https is tried, then http."""
    ENTRY = 3
    """Known without a link: from a feed, or from an earlier crawl that was given it."""
    PARENT = 4
    """A folder above another URL. It need not exist."""
    SITEMAP = 5
    """A sitemap or a feed."""


class FrontierEntry(NamedTuple):
    """A URL in a crawl's frontier."""

    id: int
    url: str
    root: str
    """The folder that links from this URL must stay inside."""
    depth: int = 0
    """Links followed from the start URL. A redirect adds none."""
    via: Via = Via.LINK
    redirect_chain: tuple[int, ...] = ()
    """The ids of the URLs that redirected here, in order."""
    priority: float = 0
    """The least is fetched first."""
    off_topic_hops: int = 0
    """Off-topic pages in a row on the way here."""

    @property
    def is_start(self) -> bool:
        return self.via in (Via.START, Via.GUESS)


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
    DENIED = "denied"
    UNREACHED = "unreached"
    REMOVED = "removed"
    """By the operator."""
    # The rest leave the page's last good copy as it is.
    FAILED = "failed"
    CLOSED = "closed"
    """The public may no longer read it: a sign-in form, 401 or 451 in its place, or a file that may not be read."""
    UNCHANGED = "unchanged"
    OFF_TOPIC = "off topic"
    SITEMAP = "listing"
    WAITING = "waiting"
    """Queued for the next refresh."""


class PageCopy(Struct, frozen=True):
    """A page as the store keeps it."""

    original: bytes
    """The response body, compressed."""
    content_type: str
    size: int
    content: bytes
    """The packed `indexer.model.content.Content`; empty if the page may not be indexed."""
    digest: int | None
    """Equal for pages that read the same, which are then one document of the index."""
    date: int | None
    extractor_version: int = field(name="recipe")  # as stored visits spell it
    """Identifies the extractor and rules that made `content`."""
    scans_id: int | None = None
    scan_count: int | None = None
    """Both repeat what `content` says, so that the store can tell which pages wait for OCR."""
    image_id: int | None = None
    """Of the image that `content` names, if a result may show it."""


class Hints(Struct, frozen=True, omit_defaults=True):
    """What a page's markup tells a crawler, besides its links."""

    canonical: str | None = None
    feeds: tuple[str, ...] = ()
    asks_for_password: bool = False
    """Its own content has a password field. One in its header or sidebar does not count."""
    has_scripts: bool = False
    redirect: str | None = None
    """Filled in by the store, which otherwise knows a redirect's target only once that was fetched."""
    expires_at: float | None = None
    """The page's `unavailable_after`, as Unix time."""
    is_sign_in_page: bool = False
    """It says little besides asking to sign in."""
    script_group: int = 0
    """Equal for pages whose scripts probably behave alike. It is 0 for a page with none to run."""
    is_rendered: bool = False
    """The copy is what a browser made of the page."""
    headers: dict[str, str] = {}
    """The response's `Source.headers`, kept for reading its original again."""
    stated: Stated | None = None
    """A pushed document's `Source.stated`, kept for the same reason."""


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
    copy: PageCopy | None = None
    links: tuple[Link, ...] = ()
    hints: Hints = Hints()
    private: bool = False
    """Whether it was fetched with credentials, or read from a private folder. Today's rules decide who sees it."""
    file: str | None = None
    """The `file:` URL of the file that a folder run read."""
    credentials_of: str = ""
    """The place of the `[[site]]` table whose credentials fetched it. The first release did not record that."""

    @property
    def is_unread(self) -> bool:
        """Whether it holds a file that could not be read, or lacks its end."""
        return (
            self.outcome is Outcome.KEPT and self.copy is not None and self.copy.extractor_version == UNREAD
        )


class StoredPage(NamedTuple):
    """What the store has of a page that is about to be visited again."""

    etag: str | None
    last_modified: str | None
    searchable: bool
    private: bool
    has_answered: bool
    extractor_version: int | None
    robots: str
    packed_hints: bytes | None
    packed_links: bytes | None
    is_shell: bool
    credentials_of: str

    @property
    def has_good_copy(self) -> bool:
        return self.searchable and self.extractor_version != UNREAD
