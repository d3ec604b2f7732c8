"""Extracts PostScript with Ghostscript, by way of PDF: the `txtwrite` device loses the spaces between words."""

import shutil

from msgspec.structs import replace

from indexer.errors import UnreadableError
from indexer.extract.formats.converters import run_program
from indexer.extract.formats.pdf import extract_pdf
from indexer.extract.source import Extraction, Source

_GHOSTSCRIPT = ("gs", "-q", "-dSAFER", "-dBATCH", "-dNOPAUSE", "-sstdout=%stderr", "-sDEVICE=pdfwrite")


def extract_postscript(source: Source, file_type: str) -> Extraction:
    if shutil.which("gs") is None:
        raise UnreadableError("PostScript needs Ghostscript (gs), which is not installed")
    pdf = run_program([*_GHOSTSCRIPT, "-sOutputFile=-", "{file}"], source, file_type)
    content = extract_pdf(replace(source, body=pdf), file_type).content
    passages = tuple(replace(passage, anchor="") for passage in content.passages)
    return Extraction(replace(content, passages=passages))  # with no date, since the PDF's is today
