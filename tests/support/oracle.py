"""A slow, obvious search: what docs/ranking.md says, a document and a word at a time."""

from collections import defaultdict
from itertools import pairwise
from math import log

from indexer.analysis.variants import sounds, stems, unaccented
from indexer.analysis.words import name_lines, normalize, pieces, written_words
from indexer.query.tree import All, Either, Label, Not, Term
from indexer.schema import FIELDS


def lines_of(document, field):
    text = document.fields.get(field.name, "")
    if not field.names:
        return [written_words(text)]
    return [written_words(line) for line in (text if field.name == "title" else name_lines(text)).split("\n")]


class Oracle:
    def __init__(self, documents, ranking, fuzzy):
        self.documents, self.ranking, self.fuzzy = list(documents), ranking, fuzzy
        self.lines = {(d.id, field): lines_of(d, field) for d in self.documents for field in FIELDS}

    def likeness(self, typed, term, match, language):
        fuzzy, plain = self.fuzzy, unaccented(term)
        ways = [fuzzy.exact * (term == typed), fuzzy.accents * (plain == unaccented(typed) and term != typed)]
        ways.append(fuzzy.accents * (term == typed != plain))
        if match not in ("exact", "pieces"):
            ways.append(fuzzy.endings * bool(stems(term, language) & stems(typed, language)))
            ways += [
                getattr(fuzzy, name) * (sounds(term).get(name) == code)
                for name, code in sounds(typed).items()
            ]
            ways.append(0.5 * (match == "prefix" and plain.startswith(unaccented(typed))))
        return max(ways)

    def weights_at(self, typed, word, match, language):
        """One for the word as written, and one for each of its pieces, where they match."""
        whole = max(
            self.likeness(typed, normalize(word), match, language),
            0.5 * (match == "part" and unaccented(typed) in unaccented(normalize(word))),
        )
        found = [whole] if match != "pieces" else []
        if match != "exact":
            found += [
                self.fuzzy.pieces * self.likeness(typed, piece, match, language) for piece in pieces(word)
            ]
        return [weight for weight in found if weight]

    def occurrences(self, term, document):
        """Each as (field, line, place, width, weight)."""
        language = document.record.language
        for field in (field for field in FIELDS if term.field in (None, field.name)):
            for number, line in enumerate(self.lines[document.id, field]):
                for form in term.forms:
                    step = form.match != "pieces"
                    width = 1 + step * (len(form.words) - 1)
                    for place in range(len(line) - width + 1):
                        each = [
                            self.weights_at(typed, line[place + n * step], form.match, language)
                            for n, typed in enumerate(form.words)
                        ]
                        if len(each) == 1:
                            yield from ((field, number, place, 1, weight * form.weight) for weight in each[0])
                        elif all(each):
                            weight = 1.0
                            for weights in each:
                                weight *= max(weights) ** (1 if step else 1 / len(each))
                            yield field, number, place, width, weight * form.weight

    def worth(self, document, field):
        lengths = {d.id: sum(map(len, self.lines[d.id, field])) for d in self.documents}
        average = sum(lengths.values()) / sum(map(bool, lengths.values()))
        weight = self.ranking.weights.get(field.name, field.weight)
        return weight / (1 - field.length_effect + field.length_effect * lengths[document.id] / average)

    def frequency(self, term, document):
        return sum(
            weight * self.worth(document, field) for field, *_, weight in self.occurrences(term, document)
        )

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

    def scores(self, tree, terms):
        """By document id. `terms` are the distinct ones that earn a score, in the query's order."""
        rarity = []
        for term in terms:
            holders = sum(self.matches(term, document) for document in self.documents)
            idf = log(1 + (len(self.documents) - holders + 0.5) / (holders + 0.5))
            rarity.append(idf * (self.ranking.common_words if term.common else 1))
        scores = {}
        for document in (document for document in self.documents if self.matches(tree, document)):
            score = sum(
                w * self.saturated(self.frequency(term, document))
                for term, w in zip(terms, rarity, strict=True)
            )
            by_line = defaultdict(list)
            for n, term in enumerate(terms):
                for field, line, place, width, weight in self.occurrences(term, document):
                    by_line[field, line].append((place, n, width, weight))
            score += self.proximity(document, by_line, rarity) + self.equality(document, by_line, rarity)
            scores[document.id] = score * (
                1 + self.ranking.backlinks * document.backlinks / (document.backlinks + 10)
            )
        return scores

    def proximity(self, document, by_line, rarity):
        meetings = [0.0] * len(rarity)
        for (field, _), found in by_line.items():
            for (place, one, width, weight), (later, other, _, other_weight) in pairwise(sorted(found)):
                gap = later - place - width
                if one != other and gap < 8:
                    distance = max(gap, 0) + 1 + (one > other)
                    lighter = one if rarity[one] < rarity[other] else other
                    meetings[lighter] += weight * other_weight * self.worth(document, field) / distance**2
        return self.ranking.proximity * sum(
            w * self.saturated(m) for w, m in zip(rarity, meetings, strict=True)
        )

    def equality(self, document, by_line, rarity):
        best = defaultdict(float)
        for (field, line), found in by_line.items():
            if field.names:
                each = {
                    n: (weight, width)
                    for weight, width, n in sorted((w, width, n) for _, n, width, w in found)
                }
                held = sum(rarity[n] * weight for n, (weight, _) in each.items()) / sum(rarity)
                filled = sum(width for _, width in each.values()) / len(self.lines[document.id, field][line])
                best[field] = max(best[field], held**2 * min(filled, 1))
        likeness = sum(
            value * self.ranking.weights.get(field.name, field.weight) for field, value in best.items()
        )
        return self.ranking.equality * sum(rarity) * self.saturated(likeness)
