"""What is read from a page, whatever its format, and how that is packed for the store."""

from msgspec import Struct, msgpack
from msgspec.structs import replace

from indexer.compression import decompress
from indexer.model.facts import Facts

EXTRACTION_FORMAT = 2
"""Raise it when the same bytes would now be extracted differently. It is part of the index's format, so the
index is then built again, and the stored originals are read again for that."""


class Passage(Struct, frozen=True, array_like=True, gc=False):
    anchor: str
    """The URL fragment that opens the page here; may be empty."""
    text: str
    """One block (paragraph, cell, item) a line, as `indexer.analysis.words.tidy` leaves it."""


class ListOutline(Struct, frozen=True, array_like=True):
    """How the lines of a page that may be a list relate to its links."""

    items: dict[str, int] = {}
    """The lines that begin with a link to another page of the site, each with the number of the link's words."""
    controls: tuple[str, ...] = ()
    """The lines of links that filter the list."""
    has_filters: bool = False
    is_folder_index: bool = False


class Scan(Struct, frozen=True, array_like=True, gc=False):
    """A page that is a picture of text."""

    page: int
    """Counted from 1."""
    member: tuple[int, ...] = ()
    """For a file inside an archive or a message: its position in each one that leads to it."""


class Content(Struct, frozen=True):
    """All text is clean (`indexer.analysis.words.clean`). Several values of a field are one a line."""

    type: str
    title: str = ""
    """As the file states it. `indexer.extract.titles` chooses the one that is shown."""
    description: str = ""
    keywords: str = ""
    headings: str = ""
    terms: str = ""
    alt: str = ""
    language: str = ""
    language_guessed: bool = False
    """It is neither declared nor plain from the text, so its site's main language is the better guess."""
    passages: tuple[Passage, ...] = ()
    template: str = ""
    """Boilerplate: what the markup declares to be menus, headers and footers."""
    delimited: bool = False
    """The page's own text is known for sure, so nothing is learnt from the rest of its site."""
    fields: dict[str, str] = {}
    """What the site's rules pull from the page, by name."""
    notice: dict[str, str] = {}
    """ht://Dig's meta tags `email`, `email-subject` and `notification-date`."""
    meta_only: str = ""
    """If only title, description and keywords are to be indexed: the site's `missing_meta`."""
    navigation_lines: int = 0
    """So many of the first lines of `template` are no guess: they are in `<nav>`, or outside `text.keep`."""
    unquoted: str = ""
    """Text under `data-nosnippet`, which finds the page and is never shown. No other field holds it."""
    max_snippet: int | None = None
    """The most characters of its text or description that may be shown, if the page sets a limit."""
    alternates: tuple[tuple[str, str], ...] = ()
    """The language tag and the address of each of its hreflang links."""
    heading: str = ""
    """The `<h1>` of its own text, if it has one."""
    title_chosen: bool = False
    """The operator's selector found the title, which is therefore shown as it is."""
    facts: Facts | None = None
    side_page: bool = False
    """It only accompanies another page: a wiki's talk page, or the details of an image."""
    dated: bool = False
    """The page or its address states its date. That is not merely its `Last-Modified` header."""
    outline: ListOutline | None = None
    scans: tuple[Scan, ...] = ()
    """The pages that need OCR. Their text is stored apart, and is added when the file is indexed."""
    scans_id: int | None = None
    """A hash of the file and of `scans`, under which that text is stored."""
    file_name: str = ""
    """By the header Content-Disposition."""
    site_name: str = ""
    """What the page says that its site is called."""


def quotable(content: Content) -> Content:
    """The content with no more text than may be shown, for whatever quotes it other than as a snippet."""
    if content.max_snippet is None:
        return content
    description = content.description or "\n".join(passage.text for passage in content.passages)
    return replace(content, description=description[: content.max_snippet], keywords="", passages=())


_DECODER = msgpack.Decoder(Content)


def unpack_content(packed: bytes) -> Content:
    return _DECODER.decode(decompress(packed))
