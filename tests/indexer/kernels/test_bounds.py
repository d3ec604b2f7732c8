"""Compiled code checks no index. So the kernels must stay within their arrays, whatever a damaged file holds."""

import random

import numpy as np
import pytest

from indexer.kernels.postings import ANY_FIELD, weights_at, word_places
from indexer.kernels.sentences import WHOLE, excerpts
from indexer.search.excerpts import Source
from indexer.search.excerpts import excerpts as cut
from indexer.search.word_spans import CLASSES, code_points

_PIECES = [
    *"a \n.!。中[)#\0\u0301\ud800\U0010ffff",
    "Word ",
    ". ",
    "[1]",
    "C++",
    "12",
    "Mr",
    "x" * 40,
    "-" * 40,
]


@pytest.mark.parametrize(("slot", "last", "run_end"), [(1 << 30, 1, 1), (0, 1 << 30, 1), (0, 1, 1 << 30)])
def test_damaged_postings_raise_an_error_and_read_no_other_memory(slot, last, run_end):
    slots, firsts, positions = (np.array(each, np.uint32) for each in ([slot], [0, last], [0]))
    one = np.zeros(1, np.int64)
    with pytest.raises(IndexError):
        word_places(slots, firsts, one, np.array([0, run_end]), np.ones(1), 12, ANY_FIELD, positions, one[:0])


def test_a_phrase_is_followed_past_a_slot_that_overflows():
    slots, firsts, positions = (np.array(each, np.uint32) for each in ([1 << 31], [0, 1], [0]))
    one = np.zeros(1, np.int64)
    word = slots, firsts, one, np.array([0, 1]), np.ones(1), 12, ANY_FIELD, positions
    assert weights_at(*word, one).tolist() == [0]


class _Checked(np.ndarray):
    """It also refuses a negative index, which would count from the end."""

    def __getitem__(self, index):
        assert isinstance(index, slice) or index >= 0
        return super().__getitem__(index)


def test_an_excerpt_of_any_text_lies_within_it_and_is_the_same_compiled():
    choose = random.Random(0).choice
    for _ in range(2000):
        text = code_points("".join(choose(_PIECES) for _ in range(choose([0, 1, 2, 8, 25]))))
        places = np.array(sorted(choose(range(12)) for _ in range(choose(range(8)))), np.int64)
        focus = choose(range(12)), 2, choose([-9999, 0, len(text) // 2, 9999]), choose([-1, 0, 3, 1 << 32])
        room, flags = choose([WHOLE, -3, 0, 5, 30, 316]), (choose([False, True]) for _ in range(3))
        wanted = np.array([len(text), room, 0, len(places), *focus, *flags])
        arguments = CLASSES, wanted, places, places % 3
        table, spans = (each.tolist() for each in excerpts.source(text.view(_Checked), *arguments))
        assert 0 <= table[0][1] <= table[0][2] <= len(text)
        assert [table, spans] == [each.tolist() for each in excerpts(text, *arguments)]


def test_texts_that_are_cut_together_give_what_each_gives_alone():
    choose = random.Random(0).choice
    places = np.arange(200)
    matches = places, np.ones_like(places)
    for _ in range(200):
        texts = ["".join(choose(_PIECES) for _ in range(choose([0, 1, 8, 25]))) for _ in range(4)]
        sources = [
            Source(text, choose([WHOLE, 5, 316]), 0, choose([0, len(places)]), passed=choose([0, 3]))
            for text in texts
        ]
        assert cut(sources, matches) == [excerpt for source in sources for excerpt in cut([source], matches)]
