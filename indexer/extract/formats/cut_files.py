"""Notices files that lack their end, in the formats whose readers would return the start without a word."""

import re
from io import BytesIO

from olefile import MAGIC, OleFileIO

from indexer.errors import UnreadableError

CUT_SHORT = "it is cut short"
_STRUCTURE = re.compile(rb"(?<=[\r\n])%%(EOF|Trailer|Page:|EndComments|BeginProlog|EndDocument)")
_PAGE_COUNT = re.compile(rb"[\r\n]%%Pages: *(\d{1,9})")
_PAGE_CONTENT = re.compile(rb"\)\s*show\b|%%Page:")


def check_compound_file(body: bytes) -> None:
    """Refuses an old Office file or an Outlook message if a stream is shorter than its directory says."""
    if not body.startswith(MAGIC):
        return
    try:
        with OleFileIO(BytesIO(body)) as file:
            streams = file.listdir()
            lacks_entries = any("DirEntry index" in issue for _, issue in file.parsing_issues)
            is_whole = (
                bool(streams)
                and not lacks_entries
                and all(len(file.openstream(name).read()) >= file.get_size(name) for name in streams)
            )
    except (OSError, ValueError):  # its tables are missing too
        is_whole = False
    if not is_whole:
        raise UnreadableError(f"{CUT_SHORT} or damaged")


def is_cut_pdf(body: bytes) -> bool:
    """PDFium reads what it can of such a file. Junk after the end mark, as some download scripts add, is no sign."""
    _, mark, rest = body.rpartition(b"%%EOF")
    return not mark or b" 0 obj" in rest


def check_postscript(body: bytes) -> None:
    """Refuses a file that lacks the end which its `%%` comments promise, or that stops on an unfinished page."""
    comments = _STRUCTURE.findall(body)
    if comments and comments[-1] in (b"EOF", b"Trailer"):
        return
    before, showpage, after = body.rpartition(b"showpage")
    # Where `showpage` is in a procedure, pages end by another name, and only a trailer proves the end.
    ends_pages = bool(showpage) and before.count(b"{") <= before.count(b"}")
    promised = _PAGE_COUNT.search(body)
    if (
        (comments and not ends_pages)
        or (ends_pages and _PAGE_CONTENT.search(after))
        or (promised and 0 < comments.count(b"Page:") < int(promised[1]))
    ):
        raise UnreadableError(CUT_SHORT)
