"""Draws a file's scanned pages for OCR, and adds what was read on them to the file's content."""

from collections.abc import Callable, Mapping
from io import BytesIO
from pkgutil import resolve_name
from typing import Any

from msgspec.structs import replace

from indexer.analysis.words import tidy
from indexer.extract.formats.hyphens import join_broken_words
from indexer.extract.language import with_detected_language
from indexer.extract.sniffing import true_type
from indexer.extract.source import Source
from indexer.extract.truncation import truncated
from indexer.extract.unpacking import member_at
from indexer.model.content import Content, Passage, Scan

_DRAWERS = {"pdf": "pdf_scans", "tiff": "tiff"}


def draw(source: Source, scan: Scan) -> bytes:
    """The page as a grey PGM image. It runs in a worker process, as extractors do."""
    file = member_at(source, scan.member)
    drawer: Callable[[bytes, int], Any] = resolve_name(
        f"indexer.extract.formats.{_DRAWERS[true_type(file)]}:draw_page"
    )
    drawer(file.body, scan.page).save(image := BytesIO(), "PPM")
    return image.getvalue()


def with_scan_texts(content: Content, texts: Mapping[int, str]) -> Content:
    """`texts` are by position in `content.scans`. Each goes where its page is, so that a hit opens there."""
    joined, other_readings = join_broken_words(list(texts.values()))
    own = {passage.anchor: passage.text for passage in content.passages}
    for position, text in zip(texts, joined, strict=True):
        scan = content.scans[position]
        anchor = "" if scan.member else f"page={scan.page}"
        # OCR reads a stamp too.
        lines = (line for line in own.get(anchor, "").split("\n") if scan.member or line not in text)
        own[anchor] = tidy("\n".join([*lines, text]))
    in_order = sorted(own, key=lambda anchor: (len(anchor), anchor))
    content, _ = truncated(
        replace(
            content,
            passages=tuple(Passage(anchor, own[anchor]) for anchor in in_order if own[anchor]),
            unquoted=f"{content.unquoted}\n{other_readings}".strip(),
        )
    )
    is_known = content.language and not content.language_guessed
    return content if is_known else with_detected_language(replace(content, language_guessed=False))
