"""An extractor's input and output."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from indexer.analysis.words import clean, tidy
from indexer.config.reading import ReadingSettings, SiteTextSettings
from indexer.errors import UnreadableError
from indexer.model.content import Content, Passage, Scan
from indexer.model.stated import Stated
from indexer.model.visit import Hints, Link

MAX_LINE, MAX_DESCRIPTION, MAX_KEYWORDS = 300, 1000, 2000
NO_SNIPPET = "[data-nosnippet]"
ENCRYPTED = "it is encrypted, and needs a password"
HIDDEN_NAMES = (".", "~$", "__MACOSX")
"""How the names of files that are never read begin: also Office's lock files, and a Mac's resource forks."""


class NoDocumentError(UnreadableError):
    """The file is sound, but holds nothing that people search for."""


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
    file: str | None = None
    size: int = 0
    """The size of a file whose body was left unread, because it is catalogued or too large."""
    reading: ReadingSettings = ReadingSettings()
    headers: dict[str, str] = {}
    """Those that `indexer.extract.headers` reads."""
    stated: Stated | None = None
    """Only a pushed document has it."""


class Extraction(Struct, frozen=True):
    content: Content
    links: tuple[Link, ...] = ()
    date: datetime | None = None
    """The date that the page itself states."""
    robots: tuple[str, ...] = ()
    """The contents of the robots meta tags that bind this crawler."""
    redirect: str | None = None
    hints: Hints = Hints()
    remark: str = ""
    """Why there is less to find than its owner would expect."""
    is_cut: bool = False
    """The file lacks its end, so it must not take the place of a whole copy."""
    linked_headings: frozenset[str] = frozenset()
    """The short headings that are links, and so do not just happen to say what a link in the menu does."""
    is_search_page: bool = False
    """It shows results of the site's own search."""


def document(
    file_type: str,
    text: str | Iterable[tuple[str, str]],
    title: str = "",
    description: str = "",
    keywords: str = "",
    headings: Iterable[str] = (),
    date: datetime | None = None,
    scans: Iterable[Scan] = (),
    links: tuple[Link, ...] = (),
) -> Extraction:
    """Makes an extraction from raw text, or from pairs of anchor and raw text."""
    parts = [("", text)] if isinstance(text, str) else text
    passages = tuple(Passage(anchor, tidied) for anchor, raw in parts if (tidied := tidy(raw)))
    content = Content(
        file_type,
        title=one_line(clean(title)),
        description=one_line(clean(description), MAX_DESCRIPTION),
        keywords=one_line(clean(keywords), MAX_KEYWORDS),
        headings=lines(map(clean, headings)),
        passages=passages,
        delimited=True,
        scans=tuple(scans),
    )
    return Extraction(content, links, date, remark="" if passages or content.scans else "it has no text")


def one_line(text: str, limit: int = MAX_LINE) -> str:
    return " ".join(text[: 8 * limit].split())[:limit]


def lines(texts: Iterable[str]) -> str:
    return "\n".join(filter(None, map(one_line, texts)))
