"""What is read from a page, whatever its format, and how that is packed for the store."""

from msgspec import Struct, msgpack

from indexer.compression import decompress


class Passage(Struct, frozen=True, array_like=True, gc=False):
    anchor: str
    """The URL fragment that opens the page here; may be empty."""
    text: str
    """One block (paragraph, cell, item) a line, as `indexer.analysis.words.tidy` leaves it."""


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


_DECODER = msgpack.Decoder(Content)


def unpack_content(packed: bytes) -> Content:
    return _DECODER.decode(decompress(packed))
