"""A slow, obvious search: what the manual says of ranking, a document and a word at a time."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import pairwise
from math import log
from operator import mul

from rapidfuzz.distance import OSA

from indexer.analysis import compounds
from indexer.analysis.gaps import Gap, gap_of, tie
from indexer.analysis.variants import sounds, stems, unaccented
from indexer.analysis.words import name_lines, normalize, pieces, word_pattern
from indexer.model.document import Document
from indexer.model.filters import ARCHIVE, LISTING, SIDE_PAGE
from indexer.model.sort_keys import title_key
from indexer.query.splitting import split_forms
from indexer.query.tree import All, Either, Label, Not, Term
from indexer.schema import FIELDS

LOOSE = ("word", "prefix", "part")
"""The matches to which all fuzzy algorithms apply."""


def lines_of(document, field):
    """Each line as its words, and each of those with the text between it and the next."""
    text = document.fields.get(field.name, "")
    lines = (text if field.name == "title" else name_lines(text)).split("\n") if field.names else [text]
    split = [word_pattern(line).split(line) for line in lines]
    return [list(zip(each[1::2], each[2::2], strict=True)) for each in split]


@cache
def forms_of(term):
    """With every split that the rules allow, whatever words the pages have."""
    return (*term.forms, *split_forms(term, lambda parts: True))


def match_of(form, place):
    """Only a phrase's last word may go on, and only its first may begin earlier."""
    if form.matches:
        return form.matches[place]
    if form.match not in ("prefix", "part") or (form.match, place) == ("part", 0):
        return form.match
    return "prefix" if place == len(form.words) - 1 else "word"


@dataclass
class Result:
    document: Document
    score: float
    similar: int = 0
    pinned: bool = False


def in_order(results, sort="score", reverse=False):
    by_id = sorted(results, key=lambda result: result.document.id)
    if sort == "title":
        by_title = sorted(by_id, key=lambda result: title_key(result.document.record.title))
        return by_title[::-1] if reverse else by_title
    if sort == "score":
        return sorted(by_id, key=lambda result: result.score, reverse=not reverse)
    by_score = in_order(results)
    dated = [result for result in by_score if result.document.record.date is not None]
    dated.sort(key=lambda result: result.document.record.date, reverse=not reverse)
    return dated + [result for result in by_score if result.document.record.date is None]


def collapsed(results, group_of):
    """The best of each group, and the pinned pages."""
    best = {}
    for result in in_order(results):
        group = ("pinned", result.document.id) if result.pinned else group_of(result.document)
        if best.setdefault(group, result) is not result:
            best[group].similar += 1
    return list(best.values())


class Oracle:
    def __init__(self, documents, ranking, fuzzy, today, is_sentence=False):
        """`documents` are those that the searcher may see."""
        self.documents, self.ranking, self.fuzzy = list(documents), ranking, fuzzy
        self.midnight = datetime(today.year, today.month, today.day, tzinfo=UTC).timestamp()
        self.weights = {
            field: ranking.weights.get(field.name, field.weight) ** (0.5 if is_sentence else 1)
            for field in FIELDS
        }
        self._frequencies = {}
        self.weights_at = cache(self.weights_at)
        self.lines = {(d.id, field): lines_of(d, field) for d in self.documents for field in FIELDS}

    def likeness(self, typed, term, match, language):
        fuzzy, plain = self.fuzzy, unaccented(term)
        ways = [fuzzy.exact * (term == typed), fuzzy.accents * (plain == unaccented(typed) and term != typed)]
        ways.append(fuzzy.accents * (term == typed != plain))
        if match in (*LOOSE, "stem"):
            ways.append(fuzzy.endings * bool(stems(term, language) & stems(typed, language)))
        if match in LOOSE:
            ways += [
                getattr(fuzzy, name) * (sounds(term).get(name) == code)
                for name, code in sounds(typed).items()
            ]
            if plain.startswith(unaccented(typed)):
                ways += [0.5 * (match == "prefix"), fuzzy.prefix * (len(typed) >= 3)]
        return max(ways)

    def weights_at(self, typed, word, match, language):
        """One for the word as written, and one for each of its pieces, where they match."""
        whole, term = self.likeness(typed, normalize(word), match, language), normalize(word)
        if match in LOOSE:
            whole = max(whole, self.fuzzy.pieces * compounds.is_part(typed, term, language))
            if unaccented(typed) in unaccented(term):
                whole = max(whole, 0.5 * (match == "part"), self.fuzzy.substring * (len(typed) >= 3))
            if len(typed) >= 4 and OSA.distance(typed, term) <= 1:
                whole = max(whole, self.fuzzy.spelling)
        found = [whole] if match != "pieces" else []
        if match in (*LOOSE, "pieces"):
            found += [
                self.fuzzy.pieces * self.likeness(typed, piece, match, language) for piece in pieces(word)
            ]
        return [weight for weight in found if weight]

    def weights_in(self, line, place, typed, match, language):
        word, gap = line[place]
        if match == "tied":
            is_tied = gap_of(gap) is Gap.TIE and place + 1 < len(line)
            return [1.0] if is_tied and tie(normalize(word), normalize(line[place + 1][0])) == typed else []
        if match == "spaced" and gap_of(gap) is not Gap.SPACE:
            return []
        return self.weights_at(typed, word, match, language)

    def occurrences(self, term, document):
        """Each as (field, line, place, width, weight)."""
        language = document.record.language
        for field in (field for field in FIELDS if term.field in (None, field.name)):
            for number, line in enumerate(self.lines[document.id, field]):
                for form in forms_of(term):
                    step = form.match != "pieces"
                    width = 1 + step * (len(form.words) - 1)
                    for place in range(len(line) - width + 1):
                        each = [
                            self.weights_in(line, place + n * step, typed, match_of(form, n), language)
                            for n, typed in enumerate(form.words)
                        ]
                        if len(each) == 1:
                            yield from ((field, number, place, 1, weight * form.weight) for weight in each[0])
                        elif all(each):
                            weight = 1.0
                            for weights in each:
                                weight *= max(weights) ** (1 if step else 1 / len(each))
                            yield field, number, place, width, weight * form.weight

    def length(self, document, field):
        return sum(map(len, self.lines[document.id, field]))

    def worth(self, document, field):
        lengths = [length for each in self.documents if (length := self.length(each, field))]
        relative = self.length(document, field) / (sum(lengths) / len(lengths))
        share = (
            self.ranking.listed_text if LISTING in document.labels and field.name in ("body", "alt") else 1
        )
        return share * self.weights[field] / (1 - field.length_effect + field.length_effect * relative)

    def frequency(self, term, document):
        if (term, document.id) not in self._frequencies:
            found = self.occurrences(term, document)
            total = sum(weight * self.worth(document, field) for field, *_, weight in found)
            self._frequencies[term, document.id] = total
        return self._frequencies[term, document.id]

    def matches(self, node, document):
        match node:
            case Term():
                return self.frequency(node, document) > 0
            case Label():
                return any(label in document.labels for label in node.labels)
            case Not():
                return not self.matches(node.excluded, document)
            case All():
                return all(self.matches(child, document) for child in node.required)
            case Either():
                return any(self.matches(child, document) for child in node.choices)

    def saturated(self, frequency):
        return frequency * (self.ranking.saturation + 1) / (frequency + self.ranking.saturation)

    def idf(self, term):
        doc_freq = sum(self.matches(term, document) for document in self.documents)
        idf = log(1 + (len(self.documents) - doc_freq + 0.5) / (doc_freq + 0.5))
        return idf * (self.ranking.common_words if term.common else 1)

    def boost(self, document, preferred):
        boost = 1 + self.ranking.backlinks * document.backlinks / (document.backlinks + 10)
        if document.record.date is not None:
            years = abs(self.midnight - document.record.date) / (365 * 86400)
            boost += self.ranking.date * 0.5**years
        if ARCHIVE in document.labels:
            boost *= self.ranking.archives
        if SIDE_PAGE in document.labels:
            boost *= self.ranking.side_pages
        if 0 != document.record.event_end < self.midnight:
            boost *= self.ranking.past_events
        return boost if document.labels.isdisjoint(preferred) else 2 * boost

    def passes(self, query, document):
        date, urls = document.record.date, " ".join(document.record.urls)
        return (
            (not query.dates or (date is not None and query.dates[0] <= date < query.dates[1]))
            and (not query.restrict or any(text in urls for text in query.restrict))
            and not any(text in urls for text in query.exclude)
            and self.matches(query.tree, document)
        )

    def results(self, query, window, group_of=None, pins=()):
        """In no order. `window` has the least and most results to rerank, and the budget between the two.

        Documents for which `group_of` gives the same are near-duplicates. `pins` are labels.
        """
        idfs = [self.idf(term) for term in query.terms]
        results = []
        for document in self.documents:
            if self.passes(query, document):
                words = [self.saturated(self.frequency(term, document)) for term in query.terms]
                score = sum(map(mul, idfs, words)) * self.boost(document, query.preferred)
                results.append(Result(document, score, pinned=not document.labels.isdisjoint(pins)))
        if group_of:
            results = collapsed(results, group_of)
        for result in self.rerank_window(results, query.terms, *window):
            bonus = self.by_positions(result.document, query.terms, idfs)
            result.score += bonus * self.boost(result.document, query.preferred)
        for label in reversed(pins):
            above_all = max((result.score for result in results), default=0) + 1
            for result in results:
                if label in result.document.labels:
                    result.score = above_all
        return results

    def rerank_window(self, results, terms, least, most, budget):
        spent = 0
        for place, result in enumerate(in_order(results)[:most]):
            spent += sum(self.frequency(term, result.document) for term in terms)
            if place < least or spent < budget:
                yield result

    def by_positions(self, document, terms, idfs):
        by_line = defaultdict(list)
        for n, term in enumerate(terms):
            for field, line, place, width, weight in self.occurrences(term, document):
                by_line[field, line].append((place, n, width, weight))
        return self.proximity(document, by_line, idfs) + self.equality(document, by_line, idfs)

    def proximity(self, document, by_line, idfs):
        meetings = [0.0] * len(idfs)
        for (field, _), found in by_line.items():
            for (place, one, width, weight), (later, other, _, other_weight) in pairwise(sorted(found)):
                gap = later - place - width
                if one != other and gap < 8:
                    distance = max(gap, 0) + 1 + (one > other)
                    lighter = one if idfs[one] < idfs[other] else other
                    meetings[lighter] += weight * other_weight * self.worth(document, field) / distance**2
        return self.ranking.proximity * sum(
            w * self.saturated(m) for w, m in zip(idfs, meetings, strict=True)
        )

    def equality(self, document, by_line, idfs):
        best = defaultdict(float)
        for (field, line), found in by_line.items():
            if field.names:
                each = {
                    n: (weight, width)
                    for weight, width, n in sorted((w, width, n) for _, n, width, w in found)
                }
                held = sum(idfs[n] * weight for n, (weight, _) in each.items()) / sum(idfs)
                filled = sum(width for _, width in each.values()) / len(self.lines[document.id, field][line])
                best[field] = max(best[field], held**3 * min(filled, 1))
        likeness = sum(value * self.weights[field] for field, value in best.items())
        return self.ranking.equality * sum(idfs) * self.saturated(likeness)
