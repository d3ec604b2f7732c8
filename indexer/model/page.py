"""What a page is, as opposed to what its last fetch gave: its state, its source, and who may see it."""

from enum import StrEnum
from typing import Self

from msgspec import Struct

from indexer.model.visit import Outcome, Visit
from indexer.urls.identity import fingerprint

MAX_REDIRECTS = 10
"""In a row. A crawl follows no more, and neither does anything that reads the store."""

_PRIVATE_LINK, _AUDIENCE_END = "\x01", "\x02"


class PageState(StrEnum):
    ABSENT = "absent"
    """It has no text to find: it never answered, is gone, redirects, or asks not to be indexed."""
    LIVE = "live"
    CLOSED = "closed"
    """Its site no longer lets the public in. Its text is hidden and kept, and returns when the page does."""
    REMOVED = "removed"
    """The operator took it out. Only a crawl that the operator orders afterwards brings it back."""


class PageSource(StrEnum):
    CRAWL = "crawl"
    FOLDER = "folder"
    PUSH = "push"
    """A program sent it. Nothing could fetch it again, so only a program or the operator changes it."""


class Visibility(Struct, frozen=True):
    """What today's rules say about a page."""

    private: bool = False
    audience: str = ""
    """For a private page: short hashes of the subtrees above it that someone is limited to, sorted, with spaces."""
    hidden_because: str = ""
    """Why nobody may find it; empty if somebody may."""

    def covers(self, other: "Visibility") -> bool:
        """Whether everyone who may see the other page may see this one, so that this one may describe it."""
        if not self.private:
            return True
        return other.private and set(other.audience.split()) <= set(self.audience.split())

    def mark_link(self, text: str) -> str:
        """The text of one of the page's links as it is stored: with who may see it."""
        if not self.private:
            return text
        return (
            f"{_PRIVATE_LINK}{self.audience}{_AUDIENCE_END}{text}" if self.audience else _PRIVATE_LINK + text
        )

    @classmethod
    def of_link(cls, stored: str) -> tuple[Self, str]:
        """Takes apart what `mark_link` made."""
        if not stored.startswith(_PRIVATE_LINK):
            return cls(), stored
        audience, _, text = stored.removeprefix(_PRIVATE_LINK).rpartition(_AUDIENCE_END)
        return cls(True, audience), text


class Page(Struct, frozen=True):
    """All that the rules of a page's life look at. A URL that the store does not know has the defaults."""

    id: int
    url: str
    state: PageState = PageState.ABSENT
    source: PageSource = PageSource.CRAWL
    file: str | None = None
    """The `file:` URL of the file that a folder run read it from."""

    # The last fetch.
    outcome: Outcome | None = None
    reason: str = ""
    status: int | None = None
    visited_at: float = 0

    # The stored copy.
    has_copy: bool = False
    is_unread: bool = False
    """The copy is of a file that could not be read, or lacks its end."""
    text_digest: int | None = None
    """Equal for pages that read the same; None if it has no text to index."""
    fetched_privately: bool = False
    credentials_of: str = ""
    """As in `Visit`."""
    expires_at: float | None = None
    """The page's own `unavailable_after`."""

    changed_by: int | None = None
    """The crawl that gave it its text or took that away; for the operator's doing, a removal's id, negated."""
    removed_at: float | None = None
    reached_at: float | None = None
    visibility: Visibility = Visibility()

    @property
    def has_text(self) -> bool:
        return self.text_digest is not None

    @property
    def has_good_copy(self) -> bool:
        return self.has_text and not self.is_unread

    @property
    def is_pushed(self) -> bool:
        return self.source is PageSource.PUSH and self.has_copy

    @property
    def is_hidden(self) -> bool:
        """Whether nothing of it may be used, not even the text of its links."""
        return self.state in (PageState.CLOSED, PageState.REMOVED) or bool(self.visibility.hidden_because)

    @property
    def is_searchable(self) -> bool:
        return self.has_text and not self.is_hidden

    @property
    def document_id(self) -> int | None:
        """Pages are one document of the index if they read the same and the same people may see them."""
        if not self.is_searchable:
            return None
        if not self.visibility.private:
            return self.text_digest
        return fingerprint(f"private {self.text_digest} {self.visibility.audience}".encode())


class Version(Struct, frozen=True):
    """A page as it was before something replaced or removed it."""

    visit: Visit
    state: PageState
    source: PageSource
    changed_by: int | None
    replaced_by: int | None
    """The page's `changed_by` afterwards. While that stands, nothing newer would be lost by going back."""
