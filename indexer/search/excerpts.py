"""Cuts the sentences around some words out of several texts, with one call of the kernel for all."""

from collections.abc import Sequence
from struct import pack

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from indexer.kernels import sentences
from indexer.search.results import Span
from indexer.search.word_spans import CLASSES, Matches, code_points

_NO_MATCHES = np.zeros(0, np.int64), np.zeros(0, np.int64)


class Source(Struct, frozen=True, gc=False):
    """A text and its focus. The numbers are explained at `indexer.kernels.sentences.excerpts`, and are in its order."""

    text: str
    room: int
    first_row: int = 0
    stop_row: int = 0
    position: int = 0
    width: int = 1
    at: int = 0
    passed: int = 0
    is_wrapped: bool = False
    opens: bool = True
    ends: bool = True


class Excerpt(Struct, frozen=True, gc=False):
    """The characters from `start` to `stop` of a source's text."""

    focus: int
    """The character at which the focus begins; the text's length if it has no such word."""
    start: int
    stop: int
    cuts_start: bool
    cuts_stop: bool
    """Whether that end lies within a sentence."""
    highlights: list[Span]
    """The matches in the excerpt as it is shown, which is after an ellipsis if `cuts_start`."""


def excerpts(sources: Sequence[Source], matches: Matches = _NO_MATCHES) -> list[Excerpt]:
    numbers: list[int] = []
    for source in sources:
        numbers.append(len(source.text))
        numbers += astuple(source)[1:]
    text = code_points("".join([source.text for source in sources]))
    wanted = np.frombuffer(pack(f"{len(numbers)}q", *numbers), np.int64)
    table, ends = sentences.excerpts(text, CLASSES, wanted, *matches)
    in_turn = iter(ends.tolist())
    spans = list(zip(in_turn, in_turn, strict=True))
    return [
        Excerpt(focus, start, stop, cuts_start > 0, cuts_stop > 0, spans[first:last])
        for focus, start, stop, cuts_start, cuts_stop, first, last in table.tolist()
    ]
