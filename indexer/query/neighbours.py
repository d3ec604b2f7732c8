"""Lets words that were typed apart find the word that they make together: `health care`, `020 7946 0321`."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise

from msgspec.structs import replace

from indexer.analysis.joining import LIKELY_SAME_WORD, SAME_WORD, may_join, may_stand_apart
from indexer.query.boolean import operator
from indexer.query.clauses import Clause
from indexer.query.joining import joined
from indexer.query.tree import Form, Term

MAX_RESPELLED = 150
"""Past so many characters of a query, words are neither joined nor split. That bounds its cost."""


def with_neighbours(found: list[Clause]) -> list[Clause]:
    """Each of the words gets the joined form: (health or healthcare) and (care or healthcare)."""
    # By their forms, so that a word typed twice stays one term.
    extra: defaultdict[tuple[Form, ...], dict[Form, None]] = defaultdict(dict)
    for run in _runs([clause for clause in found if clause.start < MAX_RESPELLED]):
        for terms in _joinable(run):
            words = tuple(word for term in terms for word in term.forms[0].words)
            if may_join(words):
                weight = LIKELY_SAME_WORD if "".join(words).isalpha() else SAME_WORD
                for term in terms:
                    extra[term.forms][joined(Form(words), 0, len(words), weight)] = None
    unsplit = {c.node.forms for c in found if isinstance(c.node, Term)} - {
        c.node.forms for c in found if isinstance(c.node, Term) and c.start + len(c.text) <= MAX_RESPELLED
    }

    def respelled(term: Term) -> Term:
        if term.forms in unsplit:
            return replace(term, forms=tuple(replace(form, splits=False) for form in term.forms))
        more = () if term.field else extra.get(term.forms, ())
        return replace(term, forms=(*term.forms, *more)) if more else term

    return [c._replace(node=respelled(c.node)) if isinstance(c.node, Term) else c for c in found]


def _runs(found: list[Clause]) -> Iterator[list[Term]]:
    """The runs of plain words that are sought, with only spaces between them."""
    run: list[Term] = []
    is_negated = False
    for clause in found:
        term = clause.node
        is_plain = isinstance(term, Term) and clause.sign != "-" and not (term.field or is_negated)
        if is_plain and isinstance(term, Term) and term.forms[0].match != "exact" and "*" not in clause.text:
            run.append(term)
        else:
            yield run
            run = []
        is_negated = term is None and operator(clause) == "not"
    yield run


def _joinable(run: list[Term]) -> Iterator[list[Term]]:
    """Each pair of neighbours, and each longer row of numbers or of single letters."""
    for one, other in pairwise(run):
        if may_stand_apart(one.forms[0].words[-1], other.forms[0].words[0]):
            yield [one, other]
    for is_in_row in (str.isdigit, _is_letter):
        for fits, terms in groupby(run, lambda term: all(map(is_in_row, term.forms[0].words))):  # noqa: B023
            if fits and len(row := list(terms)) > 2:
                yield row


def _is_letter(word: str) -> bool:
    return len(word) == 1 and word.isalpha()
