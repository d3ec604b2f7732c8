"""Cuts a document into the passages that are embedded.

Sizes are in bytes of UTF-8, which come nearer to a model's tokens in every script than words or characters do.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from indexer.model.document import Document

MAX_PASSAGES = 400
"""Of one page. That is about 35,000 words; what follows them is found by its words alone."""
_PASSAGE_BYTES = 600
_LEAST_SECTION_BYTES = 200
"""A heading begins a new passage only if the one before it has this much."""
_OUTLINE_BYTES = 300
_CONTEXT_BYTES = 160
_SENTENCE = re.compile(r".{1,200}?(?:[.!?؟।] |[。！？]|\n|\Z)|.{1,200} |.{1,200}", re.DOTALL)


class Passage(NamedTuple):
    start: int
    stop: int
    """Offsets into the UTF-8 of the body."""
    text: str
    """What the model reads: the passage after the title and the heading that it stands under."""


def passages(document: Document) -> list[Passage]:
    """The first stands for the whole page: it also has the description and the outline."""
    title = _cut(document.record.title, _CONTEXT_BYTES)
    headings = dict.fromkeys(document.fields.get("headings", "").splitlines())
    sections = list(islice(_sections(document.fields.get("body", ""), headings), MAX_PASSAGES))
    opening = sections[0] if sections else Passage(0, 0, "")
    outline = "; ".join(heading for heading in headings if heading not in f"{title}\n{opening.text}")
    about = _cut(f"{document.record.description} {outline}".strip(), _OUTLINE_BYTES)
    return [
        opening._replace(text=_after_title(title, f"{opening.text} {about}")),
        *(section._replace(text=_after_title(title, section.text)) for section in sections[1:]),
    ]


def _sections(body: str, headings: dict[str, None]) -> Iterator[Passage]:
    """Whole sentences, after the last heading before them."""
    start = stop = 0
    text = heading = ""
    for sentence in _SENTENCE.finditer(body):
        size, is_heading = len(sentence[0].encode()), sentence[0].strip() in headings
        is_full = stop - start + size > _PASSAGE_BYTES
        if stop > start and (is_full or (is_heading and stop - start >= _LEAST_SECTION_BYTES)):
            yield Passage(start, stop, text)
            start, text = stop, "" if is_heading or not heading else f"{heading}: "
        if is_heading and start:
            heading = _cut(sentence[0].strip(), _CONTEXT_BYTES)
        text += sentence[0]
        stop += size
    if stop > start:
        yield Passage(start, stop, text)


def _after_title(title: str, text: str) -> str:
    return " ".join((text if text.startswith(title) else f"{title}. {text}").split())


def _cut(text: str, size: int) -> str:
    return text[:size].encode()[:size].decode(errors="ignore")
