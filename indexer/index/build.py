"""Turns documents into a segment: each batch is inverted by itself, and all are combined at the end."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from indexer.analysis.gaps import STOP, Gap, gap_of
from indexer.analysis.words import BLANK_OUT, name_lines
from indexer.batching import batches_weighing
from indexer.index import stored_fields
from indexer.index.arrayfile import ArrayWriter, SpillFile
from indexer.index.arrays import Array, offsets, ranges
from indexer.index.lexicon import LINE_END, Lexicon
from indexer.index.near_duplicates import mark_series, sketch, title_sketch
from indexer.index.postings import Part, Postings, invert
from indexer.index.segment import Columns, write_documents, write_terms
from indexer.index.vocabulary import MARK
from indexer.model.document import UNDATED, Document
from indexer.model.positions import LENGTH_SHIFT, LINE_SHIFT, MAX_LENGTH, MAX_LINES, MAX_PLACE
from indexer.schema import LABELS, Field, Layout

# These bound the memory that building takes: about 2 bytes a position and 200 a distinct word.
_BATCH_BYTES = 1 << 18
_MAX_POSITIONS = 9_000_000
_MAX_LEXICON = 250_000

_STRETCH_BYTES = 4096
_BODY = Layout().numbers["body"]
_GAP_OF_BYTE = np.array([gap_of(chr(byte)) for byte in range(128)], np.int8)


def build_segment(path: Path, layout: Layout, documents: Iterator[Document]) -> int:
    """Writes documents until they end or the segment is full. Returns their number; 0 leaves no file."""
    with ArrayWriter(path.parent) as writer:
        if count := _fill(writer, layout, documents):
            writer.save(path)
    return count


def _fill(writer: ArrayWriter, layout: Layout, documents: Iterator[Document]) -> int:
    lexicon = Lexicon()
    count = positions = 0
    with writer.temporary_file() as file:
        spill = SpillFile(file)
        for batch in batches_weighing(documents, Document.bulk, _BATCH_BYTES):
            part, columns, stored = invert_batch(layout, batch, lexicon, count)
            write_documents(writer, columns, stored)
            spill.put(part.terms, part.documents, *part.postings)
            count += len(batch)
            positions += len(part.postings.positions)
            if positions > _MAX_POSITIONS or len(lexicon) > _MAX_LEXICON:
                break
        if count:
            ordered, keys = lexicon.finish()
            # Regroups the arrays as they were put: terms, documents, and the postings' own.
            spilled = zip(*[spill.arrays()] * (2 + len(Postings._fields)), strict=True)
            parts = [Part(Postings(*rest), keys.numbers[terms], numbers) for terms, numbers, *rest in spilled]
            write_terms(writer, layout, ordered, parts, [keys])
    return count


def invert_batch(
    layout: Layout, documents: list[Document], lexicon: Lexicon, first_number: int = 0
) -> tuple[Part, Columns, list[bytes]]:
    """The postings of some documents by the lexicon's terms, their columns, and their stored fields."""
    return _Batch(documents, layout, lexicon).inverted(first_number)


class _Batch:
    """Some documents as one stream of chunks, cut into lines. A field of running text is a single line."""

    def __init__(self, documents: list[Document], layout: Layout, lexicon: Lexicon) -> None:
        self._documents, self._layout, self._lexicon = documents, layout, lexicon
        self._bodies = [document.fields.get("body", "").encode() for document in documents]
        separator = b" " + LINE_END + b" "
        slot_lines = [
            [body] if field.name == "body" else _lines(field, document.fields.get(field.name, ""))
            for document, body in zip(documents, self._bodies, strict=True)
            for field in layout.fields
        ]
        lines = [*chain.from_iterable(slot_lines), b""]
        self._bytes = np.frombuffer(separator.join(lines), np.uint8)
        stream = separator.join([line.translate(BLANK_OUT) for line in lines])
        self._chunks = lexicon.number(chain.from_iterable(map(bytes.split, _stretches(stream))))

        # By line: its slot, its number within the slot, its first chunk and its length in words.
        lines_per_slot = np.fromiter(map(len, slot_lines), np.int64, len(slot_lines))
        slots = np.arange(len(documents) * layout.slots).reshape(-1, layout.slots)[:, :-1].ravel()
        self._line_slots = slots.repeat(lines_per_slot)
        self._line_numbers = ranges(np.zeros_like(lines_per_slot), lines_per_slot)
        self._line_starts = np.append(0, (self._chunks == 0).nonzero()[0] + 1)
        # By chunk: the words of the stream before it, and its offset in the stream.
        self._words_before = offsets(np.asarray(lexicon.widths)[self._chunks])
        self._line_lengths = np.diff(self._words_before[self._line_starts])
        # By word: its slot and its position.
        self._word_slots, self._word_positions = (
            self._line_slots.repeat(self._line_lengths),
            self._positions(),
        )
        filled = np.frombuffer(b" " + stream, np.uint8) != ord(" ")
        edges = (filled[1:] != filled[:-1]).nonzero()[0]
        self._chunk_offsets, self._chunk_ends = edges[::2], edges[1::2]

    def inverted(self, first_number: int) -> tuple[Part, Columns, list[bytes]]:
        documents, lexicon, stride = self._documents, self._lexicon, self._layout.slots
        entry_terms, slots, positions = self._entries()
        owners = slots // stride
        languages = np.array([document.record.language for document in documents], "S4")
        for language in {document.record.language for document in documents}:
            used = entry_terms[(languages == language.encode())[owners]]
            lexicon.note_language(language, np.bincount(used).nonzero()[0])

        in_body = slots - owners * stride == _BODY
        lengths = np.bincount(self._line_slots, self._line_lengths, len(documents) * stride)
        columns = Columns(
            ids=np.array([document.id for document in documents], np.int64),
            dates=np.array(
                [UNDATED if d.record.date is None else d.record.date for d in documents], np.int64
            ),
            backlinks=np.array([document.backlinks for document in documents], np.uint32),
            languages=languages,
            lengths=lengths.astype(np.uint32),
            sketches=sketch(
                np.asarray(lexicon.term_hashes)[entry_terms[in_body]], owners[in_body], lengths[_BODY::stride]
            ),
            titles=np.array([title_sketch(document.record.title) for document in documents], np.uint64),
            translation_groups=np.array([document.translation.group for document in documents], np.int64),
            locales=np.array([document.translation.locale for document in documents], np.int64),
            event_ends=np.array([document.record.event_end for document in documents], np.int64),
        )
        mark_series(columns.sketches, columns.titles, [document.series for document in documents])
        stored = list(map(stored_fields.pack, documents, self._bodies, self._marks()))

        labels = [
            (lexicon.label(label), n * stride + self._layout.numbers[LABELS])
            for n, d in enumerate(documents)
            for label in d.labels
        ]
        label_terms, label_slots = np.array(labels, np.int64).reshape(-1, 2).T
        marks, marked = self._gap_marks()
        distinct, postings = invert(
            np.concatenate((entry_terms, marks, label_terms)),
            np.concatenate((slots, self._word_slots[marked], label_slots)),
            np.concatenate((positions, self._word_positions[marked], np.zeros_like(label_slots))),
        )
        return Part(postings, distinct, np.arange(len(documents)) + first_number), columns, stored

    def _entries(self) -> tuple[Array, Array, Array]:
        """The term, slot and position of every occurrence, in reading order."""
        lexicon = self._lexicon
        entry_starts = np.asarray(lexicon.entry_starts)
        firsts = entry_starts[self._chunks]
        counts = entry_starts[self._chunks + 1] - firsts
        entries = ranges(firsts, counts)
        words = self._words_before[:-1].repeat(counts) + np.asarray(lexicon.entry_offsets)[entries]
        return np.asarray(lexicon.entry_terms)[entries], self._word_slots[words], self._word_positions[words]

    def _positions(self) -> Array:
        """The position of each word of the stream."""
        lengths = self._line_lengths
        positions = ranges(np.zeros_like(lengths), lengths)
        is_name = np.array(self._layout.has_names)[self._line_slots % self._layout.slots]
        if (lengths[is_name] > MAX_PLACE).any():
            np.minimum(positions, MAX_PLACE, out=positions, where=is_name.repeat(lengths))
        bases = self._line_numbers << LINE_SHIFT | np.minimum(lengths, MAX_LENGTH) << LENGTH_SHIFT
        positions += (bases * is_name).repeat(lengths)
        return positions

    def _gap_marks(self) -> tuple[Array, Array]:
        """The marks for ties and stops, and the word of the stream that each is on."""
        lexicon, widths = self._lexicon, np.diff(self._words_before)
        words = ranges(np.asarray(lexicon.word_starts)[self._chunks], widths)
        gaps = np.asarray(lexicon.word_gaps)[words]
        # Where a word ends its chunk and the next begins one, the gap is what stands between the chunks.
        chunks = widths.nonzero()[0]
        ends, nexts = self._chunk_ends[chunks[:-1]], self._words_before[chunks[1:]]
        starts = self._chunk_offsets[chunks[1:]] + np.asarray(lexicon.word_bytes)[words[nexts]]
        is_one_byte = (starts - ends == 1) & (gaps[nexts - 1] == Gap.SPACE)
        gaps[nexts - 1] = np.where(is_one_byte, _GAP_OF_BYTE[self._bytes[ends]], Gap.STOP)
        gaps[self._words_before[self._line_starts[1:]][self._line_lengths > 0] - 1] = (
            Gap.SPACE
        )  # none follows

        terms = np.asarray(lexicon.word_terms)[words]
        stops, ties = ((gaps == gap).nonzero()[0] for gap in (Gap.STOP, Gap.TIE))
        stop_marks = np.full(len(stops), lexicon.label(MARK + STOP) if len(stops) else 0)
        return np.append(stop_marks, lexicon.ties(terms[ties], terms[ties + 1])), np.append(stops, ties)

    def _marks(self) -> list[Array]:
        """For each body, the byte offset of every MARK_STEP-th word."""
        lines = (self._line_slots % self._layout.slots == _BODY).nonzero()[0]
        first_chunks = self._line_starts[lines]
        counts = -(-self._line_lengths[lines] // stored_fields.MARK_STEP)
        words = ranges(np.zeros_like(counts), counts) * stored_fields.MARK_STEP
        words += self._words_before[first_chunks].repeat(counts)
        # A body begins two bytes after the line end before it; other fields always precede it.
        body_offsets = self._chunk_offsets[first_chunks - 1] + 2
        word_chunks = self._words_before.searchsorted(words, "right") - 1
        words += (
            np.asarray(self._lexicon.word_starts)[self._chunks[word_chunks]] - self._words_before[word_chunks]
        )
        marks = self._chunk_offsets[word_chunks] + np.asarray(self._lexicon.word_bytes)[words]
        return np.split(marks - body_offsets.repeat(counts), counts.cumsum()[:-1])


def _stretches(stream: bytes) -> Iterator[bytes]:
    """Cuts a stream at blanks. The chunks of a short stretch stay in the processor's cache, and use the same memory."""
    start = 0
    while (stop := stream.find(b" ", start + _STRETCH_BYTES)) >= 0:
        yield stream[start:stop]
        start = stop
    yield stream[start:]


def _lines(field: Field, text: str) -> list[bytes]:
    if not (field.names and text):
        return [text.encode()]
    text = text if field.name == "title" else name_lines(text)
    return text.encode().split(b"\n", MAX_LINES - 1)
