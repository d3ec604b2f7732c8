"""Quotes a passage of the first result, if it clearly answers a question.

A wrong quote is worse than none, so the signs must agree: the passage has the question's words, it means what the
question does, and neither another page nor another place in this one comes close.
`python -m benchmarks answers` measures these thresholds.
"""

from math import inf
from operator import ge
from typing import NamedTuple

import numpy as np

from indexer.embedding.models import Model
from indexer.engines.protocol import Candidates
from indexer.index.arrays import Array
from indexer.query.question_words import QUESTION_MARKS
from indexer.query.tree import Query
from indexer.search.matched_page import SIGNS_OF_LINKS, MatchedPage, Stretch
from indexer.search.quotable import Passage, has_one_place, quotable_passages
from indexer.search.results import Hit, Quote
from indexer.search.snippets import fragment_at, link_to


class Signs(NamedTuple):
    words: float
    """The share of the question's weight that the passage, its heading and the page's title have."""
    similarity: float
    lead: float
    """The page's score over that of the next result."""

    def reach_any(self, thresholds: tuple["Signs", ...]) -> bool:
        return any(all(map(ge, self, least)) for least in thresholds)


_ALL_WORDS = 0.95
_ENOUGH = Signs(_ALL_WORDS, 0.4, 1.2), Signs(0.7, 0.55, 1.5)
_ENOUGH_WITHOUT_MODEL = (Signs(_ALL_WORDS, 0.0, 2.0),)
_WORTH_OF_WORDS = 0.3
"""Beside similarity, in choosing among the passages of one page."""
_SAME_QUESTION = 0.8
"""A heading that is a question needs this share of its words in the query, or it asks something else."""


def quote_of(question: str, hit: Hit, best: Candidates, query: Query, model: Model | None) -> Quote | None:
    """`best` are the first two results. Raises UnavailableError if the model's server is away."""
    page = MatchedPage(best, 0)
    if best.matching.context.is_listing[best.documents[0]]:
        return None
    passages = quotable_passages(page, query.passages.get(page.id))
    first, *others = best.scores.tolist()
    lead = first / others[0] if others and others[0] else inf
    passage = next((each for each in passages if _asks_the_same(page, each)), None)
    if not (passage := passage or _clear_answer(question, page, passages, lead, model)):
        return None
    sentences = passage.sentences
    link = link_to(hit.url, fragment_at(page.stored, page.record, sentences.offset, sentences.text))
    return Quote(sentences.text.replace("\n", " "), page.highlights(sentences), hit.title, hit.url, link)


def _is_question(heading: Stretch) -> bool:
    return heading.text.rstrip(SIGNS_OF_LINKS).endswith(QUESTION_MARKS)


def _asks_the_same(page: MatchedPage, passage: Passage) -> bool:
    """Whether it stands right under this very question, as in a list of frequent ones."""
    heading = passage.heading if passage.opens_paragraph else None
    if not (heading and _is_question(heading)):
        return False
    rows = page.rows(heading.first, heading.stop)
    matched = sum(dict(zip(page.positions[rows].tolist(), page.widths[rows].tolist(), strict=True)).values())
    terms = page.terms_in(heading)
    in_order = list(dict.fromkeys(terms[page.shares[terms] > 0].tolist()))
    return (
        page.share(terms) >= _ALL_WORDS
        and matched >= _SAME_QUESTION * (heading.stop - heading.first)
        and in_order == sorted(in_order)  # "from A to B" is not "from B to A"
    )


def _clear_answer(
    question: str, page: MatchedPage, passages: list[Passage], lead: float, model: Model | None
) -> Passage | None:
    if not model and page.shares.nonzero()[0].size < 2:
        return None  # one word tells the subject, but not what is asked about it
    shares = [page.share(page.title_terms, _terms_of(page, passage)) for passage in passages]
    # In a long page on the very subject, any paragraph has the words and seems as near as the right one.
    enough = _ENOUGH if model else _ENOUGH_WITHOUT_MODEL
    needs = [enough if has_one_place(page, share) else () for share in shares]
    # The model takes longer than the whole search, so it is asked only if the other signs leave a chance.
    if not any(Signs(share, inf, lead).reach_any(least) for share, least in zip(shares, needs, strict=True)):
        return None
    texts = [
        f"{page.record.title}. {each.heading.text if each.heading else ''} {each.sentences.text}"
        for each in passages
    ]
    similarities = model.similarities(question, texts) if model else [0.0] * len(passages)
    best = max(range(len(passages)), key=lambda row: similarities[row] + _WORTH_OF_WORDS * shares[row])
    return passages[best] if Signs(shares[best], similarities[best], lead).reach_any(needs[best]) else None


def _terms_of(page: MatchedPage, passage: Passage) -> Array:
    """With those of its heading, unless that is a question, which is then another than the one that was asked."""
    terms, heading = page.terms_in(passage.sentences), passage.heading
    return np.append(terms, page.terms_in(heading)) if heading and not _is_question(heading) else terms
