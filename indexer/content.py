"""What is read from a page, whatever its format, and how that is packed for the store."""

import zstandard
from msgspec import Struct, msgpack


class Passage(Struct, frozen=True, array_like=True, gc=False):
    anchor: str
    """The URL fragment that opens the page here; may be empty."""
    text: str
    """One block (paragraph, cell, item) a line."""


class Content(Struct, frozen=True):
    """All text is clean (`indexer.analysis.words.clean`). Several values of a field are one a line."""

    type: str
    title: str = ""
    description: str = ""
    keywords: str = ""
    headings: str = ""
    terms: str = ""
    alt: str = ""
    language: str = ""
    passages: tuple[Passage, ...] = ()
    template: str = ""
    """What the markup declares to be menus, headers and footers."""
    delimited: bool = False
    """The page's own text is known for sure, so nothing is learnt from the rest of its site."""


_DECODER = msgpack.Decoder(Content)


def compress(data: bytes) -> bytes:
    return zstandard.compress(data, 1)


def unpack_content(packed: bytes) -> Content:
    return _DECODER.decode(zstandard.decompress(packed))
