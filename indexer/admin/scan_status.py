"""How far OCR has come and what it lacks, in the same words for the terminal and the admin."""

from msgspec import Struct

from indexer.admin.wording import counted
from indexer.enrich.tesseract import BrokenTesseractError, installed
from indexer.store import enrichments, scans
from indexer.store.database import Connection

_NOT_INSTALLED = "Install Tesseract to have them read. On Debian or Ubuntu: apt install tesseract-ocr"


class ScanStatus(Struct, frozen=True):
    waiting: int
    """Pages."""
    waiting_files: int
    problem: str
    """Why those cannot be read on this machine."""
    failed: int = 0
    failure: str = ""
    """The cause for one of the pages that failed."""
    lacking: tuple[str, ...] = ()
    """Debian's packages for the languages that Tesseract has met and has no data for."""

    @property
    def needs_operator(self) -> bool:
        return bool(self.problem or self.lacking)

    def __str__(self) -> str:
        parts = []
        if self.waiting:
            files = counted(self.waiting_files, "file")
            parts.append(f"Scanned pages that wait for OCR: {self.waiting:,}, in {files}.")
            parts.append(self.problem or "A running server reads them, and so does scavo enrich.")
        if self.failed:
            parts.append(f"Scanned pages that OCR failed on: {self.failed:,} ({self.failure}).")
            parts.append("After a rebuild they are tried again.")
        if self.lacking:
            packages = " ".join(self.lacking)
            parts.append(f"Tesseract lacks a language. For better text, install {packages}.")
        return " ".join(parts) or "All scanned pages have been read."


def scan_status(connection: Connection, only: int | None = None) -> ScanStatus | None:
    """Of all searchable files, or of the one with this `scans_id`. None if no file has a scanned page."""
    if not scans.has_any(connection):
        return None
    try:
        tesseract = installed()
        problem = enrichments.tool(connection, scans.KIND).problem if tesseract else _NOT_INSTALLED
    except BrokenTesseractError as error:
        tesseract, problem = None, str(error)
    waiting = scans.waiting(connection, tesseract.ids if tesseract else None, only)
    failed, failure, lacking = scans.faults(connection, tesseract.ids if tesseract else (), only)
    packages = tuple(f"tesseract-ocr-{name.replace('_', '-')}" for name in lacking)
    pages = sum(each.pages for each in waiting)
    return ScanStatus(pages, len(waiting), problem if waiting else "", failed, failure, packages)
