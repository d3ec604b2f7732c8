"""Turns what a person typed into a query tree."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from types import MappingProxyType
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from msgspec.structs import replace

from indexer.analysis.words import is_unspaced
from indexer.errors import InputError
from indexer.query.boolean import operator, parse_boolean
from indexer.query.clauses import Clause, alternatives, clauses
from indexer.query.neighbours import with_neighbours
from indexer.query.pins import Pins
from indexer.query.site_synonyms import MAX_SITE_WORDS, SiteForms
from indexer.query.tree import All, Either, Form, Label, Match, Node, Not, Term
from indexer.query.wordlists import Synonyms, Words, stem_keys, synonym_key

Mode: TypeAlias = Literal["best", "all", "any", "boolean"]
T = TypeVar("T")

MAX_CHARACTERS = 2000
MAX_WORDS = 300
_LONGEST_SYNONYM = 6


class QueryOptions(NamedTuple):
    common_words: frozenset[str] = frozenset()
    synonyms: Synonyms = MappingProxyType({})
    synonym_weight: float = 0.0
    named_fields: tuple[str, ...] = ()
    pins: Pins = Pins()
    languages: tuple[str, ...] = ()
    """The main languages of the pages."""
    stemmed_synonyms: Synonyms = MappingProxyType({})
    """The same entries by `stem_keys`, so that they are found with other endings too."""
    site_synonyms: SiteForms = MappingProxyType({})
    stemmed_site_synonyms: SiteForms = MappingProxyType({})


def parse(query: str, mode: Mode, match: Match, options: QueryOptions) -> Node:
    """Parses clean text in one of the exact modes. For mode `best`, see `indexer.query.loose`."""
    found = read_clauses(query, mode, match, options)
    return parse_boolean(found) if mode == "boolean" else _combine(found, mode)


def read_clauses(query: str, mode: Mode, match: Match, options: QueryOptions) -> list[Clause]:
    """The clauses, with common words marked and synonyms added. Only a query that is too long raises an error."""
    check_length(query)
    found = list(clauses(query, match, options.named_fields, brackets=mode == "boolean"))
    if sum(len(c.node.forms[0].words) for c in found if isinstance(c.node, Term)) > MAX_WORDS:
        raise InputError(f"The query has more than {MAX_WORDS} words.")
    if mode == "boolean":
        found = [clause._replace(node=None) if operator(clause) else clause for clause in found]
    return with_neighbours(_with_synonyms(_with_common_words(found, options.common_words), options))


def check_length(query: str) -> None:
    if len(query) > MAX_CHARACTERS:
        raise InputError(f"The query has {len(query):,} characters; the limit is {MAX_CHARACTERS:,}.")


def filters_of(found: list[Clause]) -> list[Label]:
    """Those that are not negated. Filters of one kind are choices: `site:a site:b` means either."""
    filters: dict[str, tuple[str, ...]] = {}
    for clause in found:
        if isinstance(clause.node, Label) and clause.sign != "-":
            kind = "".join(clause.node.labels).partition(":")[0].replace("under", "site")
            filters[kind] = filters.get(kind, ()) + clause.node.labels
    return list(map(Label, filters.values()))


def _plain_words(clause: Clause) -> tuple[str, ...]:
    """The words of a clause that is not quoted, signed or starred."""
    term = clause.node
    if not isinstance(term, Term) or clause.sign or term.forms[0].match == "exact" or "*" in clause.text:
        return ()
    return term.forms[0].words


def _with_common_words(found: list[Clause], common_words: frozenset[str]) -> list[Clause]:
    """Marks the common words, unless the query has no others: then it means them."""
    common = [len(words := _plain_words(clause)) == 1 and words[0] in common_words for clause in found]
    if not any(
        isinstance(c.node, Term) and c.sign != "-" and not flag for c, flag in zip(found, common, strict=True)
    ):
        return found
    return [
        clause._replace(node=replace(clause.node, common=True))
        if flag and isinstance(clause.node, Term)
        else clause
        for clause, flag in zip(found, common, strict=True)
    ]


def _with_synonyms(found: list[Clause], options: QueryOptions) -> list[Clause]:
    """Each word of an entry gets the entry's synonyms: (motor or car) and (vehicle or car)."""
    if not ((options.synonyms or options.site_synonyms) and options.synonym_weight):
        return found
    extra: list[dict[Form, None]] = [{} for _ in found]
    room = MAX_SITE_WORDS
    for entry, places in _entries(found):
        general = _listed(entry, options.synonyms, options.stemmed_synonyms, options)
        forms = [Form(words, "word", options.synonym_weight) for words in general if words != entry]
        for form in _listed(entry, options.site_synonyms, options.stemmed_site_synonyms, options):
            if form.words not in (entry, *general) and (size := len(form.words) * len(places)) <= room:
                forms.append(replace(form, weight=options.synonym_weight))
                room -= size
        for place in places:
            extra[place].update(dict.fromkeys(forms))
    return [
        c._replace(node=replace(c.node, forms=(*c.node.forms, *forms))) if isinstance(c.node, Term) else c
        for c, forms in zip(found, extra, strict=True)
    ]


def _entries(found: list[Clause]) -> Iterator[tuple[Words, range]]:
    """Each row of plain clauses that may be an entry: its words, and the places of the clauses."""
    plain = [synonym_key(_plain_words(clause)) for clause in found]
    for start in range(len(found)):
        entry: Words = ()
        for last in range(start, min(start + _LONGEST_SYNONYM, len(found))):
            if not plain[last]:
                break
            entry += plain[last]
            yield entry, range(start, last + 1)


def _listed(
    entry: Words,
    exact: Mapping[Words, tuple[T, ...]],
    stemmed: Mapping[Words, tuple[T, ...]],
    options: QueryOptions,
) -> tuple[T, ...]:
    """The entry's synonyms, or else those of the entries that differ from it only in their endings."""
    if (found := exact.get(entry, ())) or not stemmed or options.common_words.issuperset(entry):
        return found
    return tuple(each for key in stem_keys(entry, options.languages) for each in stemmed.get(key, ()))


def _combine(found: list[Clause], mode: Mode) -> Node:
    required: list[Node] = []
    optional: list[Node] = []
    choices: list[Node] = []
    filters = filters_of(found)
    for group in alternatives(found):
        _, _, sign, node, _ = group[0]
        if node is None:
            continue
        if len(group) > 1:
            either = [replace(each.node, common=False) for each in group if isinstance(each.node, Term)]
            if mode == "all":
                required.append(Either(tuple(either)))
            else:
                choices += either
        elif sign == "-":
            required.append(Not(node))
        elif isinstance(node, Label):
            continue
        elif node.common:
            optional.append(node)
        elif mode == "all" or sign == "+":
            required.append(node)
        else:
            choices += _loosened(node)
    if any(isinstance(node, Term | Either) for node in required):
        optional += choices
    elif choices or not (required or filters):
        required.append(Either(tuple(choices)))
    return All((*required, *filters), tuple(optional))


def _loosened(term: Term) -> Iterator[Term]:
    """A long run of Chinese or Thai is a sentence, not a word: in mode `any`, pairs of its characters count."""
    words, match = term.forms[0].words, term.forms[0].match
    yield term
    if match != "exact" and len(words) > 3 and any(map(is_unspaced, words)):
        yield from (replace(term, forms=(Form(pair, match),)) for pair in pairwise(words))
