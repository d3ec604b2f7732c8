"""Makes the hits that a searcher sees out of ranked candidates, and explains their scores."""

from datetime import date, timedelta
from functools import lru_cache

import numpy as np
from msgspec.structs import asdict, replace

from indexer.engines.protocol import Candidates
from indexer.index.arrays import Array
from indexer.model.document import DAY, Record
from indexer.model.filters import labels_of
from indexer.query.tree import All, Either, Label, Node, Not, Query, url_pattern
from indexer.schema import LISTED_FIELDS
from indexer.scoring.matching import Matching
from indexer.search.best import BestQuery
from indexer.search.ranking import Ranking
from indexer.search.results import Hit, ScorePart
from indexer.search.snippets import link_to, snippets

_FEW_PAGES, _FEW_OF_ALL = 5, 0.02


def hits_of(shown: Candidates, ranking: Ranking, query: Query, explained: bool) -> list[Hit]:
    matching, window = shown.matching, ranking.window
    keys, documents = shown.keys.tolist(), shown.documents.tolist()
    pages = [(page, page.record()) for page in map(matching.context.snapshot.stored, documents)]
    if window and window.candidates.matching is matching and set(keys).issubset(window.keys):
        places = window.places
    else:
        places = matching.places(np.sort(shown.documents))
    first_slots = shown.documents * matching.context.layout.slots
    ids = matching.context.snapshot.ids[shown.documents].tolist() if query.passages else ()
    by_meaning = list(map(query.passages.get, ids))
    common = [number for number, term in enumerate(matching.terms) if term.common]
    excerpts = snippets(
        first_slots, pages, places, np.array(matching.weights), by_meaning, _rare_term(matching), common
    )
    hits = []
    for key, document, score, (translations, similar), (_, record), snippet in zip(
        keys,
        documents,
        shown.scores.tolist(),
        ranking.collapse.counts(shown.keys),
        pages,
        excerpts,
        strict=True,
    ):
        url, is_pinned, parts = _shown_url(record, query), key in ranking.pinned, None
        if explained:
            parts = explain(matching, document, score, window.bonuses(key) if window else None, is_pinned)
        hit = Hit(
            url=url,
            title=record.title,
            snippet=snippet.text,
            highlights=snippet.highlights,
            title_highlights=snippet.title_highlights,
            score=score,
            link=link_to(url, snippet.fragment),
            type=record.type,
            language=record.language or None,
            date=date_of(record),
            size=record.size,
            fields=record.fields,
            thumbnail=record.thumbnail,
            similar=similar,
            translations=translations,
            pinned=is_pinned,
            explanation=parts,
        )
        hits.append(replace(hit, **asdict(record.facts)) if record.facts else hit)
    return hits


def _rare_term(matching: Matching) -> int | None:
    """The number of the heaviest term that any page has, if few have it."""
    held = [number for number, doc_freq in enumerate(matching.doc_freqs) if doc_freq]
    heaviest = max(held, key=matching.weights.__getitem__, default=None)
    few = max(_FEW_PAGES, _FEW_OF_ALL * matching.context.statistics.page_count)
    return heaviest if heaviest is not None and matching.doc_freqs[heaviest] <= few else None


def with_lacking_words(hits: list[Hit], shown: Candidates, typed: str, best: BestQuery) -> list[Hit]:
    """Notes the words that each hit has in no form, as they were typed."""
    held: dict[tuple[int, int], Array] = {}
    for term, frequencies in zip(shown.matching.terms, shown.matching.frequencies, strict=True):
        if best.would_miss(term):  # the pairs of a run of Chinese share one span, and any of them will do
            held[term.span] = held.get(term.span, 0) + frequencies.of(shown.documents)
    lacking = [
        [typed[start:stop] for (start, stop), each in held.items() if not each[row]]
        for row in range(len(hits))
    ]
    return [replace(hit, lacks=words) if words else hit for hit, words in zip(hits, lacking, strict=True)]


def _shown_url(record: Record, query: Query) -> str:
    """The first of a page's URLs that lies in the sites and subtrees asked for."""
    if len(record.urls) > 1:
        for url in record.urls:
            labels = labels_of(replace(record, urls=(url,)), private=False)
            if _allows(query.tree, labels) and (not query.restrict or url_pattern(query.restrict).match(url)):
                return url
    return record.urls[0]


def _allows(node: Node, labels: frozenset[str]) -> bool:
    if isinstance(node, All):
        return all(_allows(child, labels) for child in node.required)
    if isinstance(node, Either):
        return any(_allows(child, labels) for child in node.choices)
    if isinstance(node, Not) and isinstance(node.excluded, Label):
        return labels.isdisjoint(node.excluded.labels)
    return not isinstance(node, Label) or not labels.isdisjoint(node.labels)


def date_of(record: Record) -> str | None:
    return None if record.date is None else _iso_date(record.date // DAY)


@lru_cache(maxsize=4096)
def _iso_date(days_since_1970: int) -> str:
    return (date(1970, 1, 1) + timedelta(days_since_1970)).isoformat()


def explain(
    matching: Matching, document: int, score: float, bonuses: tuple[float, float] | None, is_pinned: bool
) -> list[ScorePart]:
    """`bonuses` are for proximity and equality; None if the result was not reranked."""
    context, documents, stride = matching.context, np.array([document]), matching.context.layout.slots
    scale = 1.0
    if bonuses is None and not is_pinned and (exact := float(matching.scores(documents)[0])):
        scale = score / exact  # a server's score may be rough
    parts, borrowed = [], 0.0
    for term, frequencies, weight in zip(matching.terms, matching.frequencies, matching.weights, strict=True):
        by_field = np.zeros(stride)
        for found in frequencies.find(context.snapshot.by_segment(documents), stride):
            worth = found.weights * context.weights_at(found.places)
            by_field += np.bincount((found.places >> 32) % stride, worth, stride)
        frequency = frequencies.of(documents)
        counted = earned = scale * float(context.saturated(frequency, weight)[0])
        if context.is_listing[document] and (before := by_field.sum()):
            by_field[[context.layout.numbers[name] for name in LISTED_FIELDS]] /= context.ranking.listed_text
            earned = scale * float(context.saturated(frequency * by_field.sum() / before, weight)[0])
        borrowed += earned - counted
        shares = zip(context.layout.fields, by_field.tolist(), strict=False)
        fields = {field.name: earned * share / float(by_field.sum()) for field, share in shares if share}
        parts.append(ScorePart(f"“{term.text}”", earned, fields))
    if context.is_listing[document]:
        parts.append(ScorePart("only listing other pages", -borrowed))
    if meaning := float(matching.meaning_scores(documents)[0]):
        parts.append(ScorePart("a passage with this meaning", scale * meaning))
    proximity, equality = bonuses or (0.0, 0.0)
    parts.append(ScorePart("words near each other", proximity))
    parts.append(ScorePart("a name that equals the query", equality))
    text_score = sum(part.score for part in parts)
    parts.append(ScorePart("incoming links", text_score * float(context.popularity(documents)[0])))
    parts.append(ScorePart("being recent", text_score * float(context.recency(documents)[0])))
    for name, (is_demoted, kept) in context.demotions.items():
        if is_demoted[document] and kept < 1:
            parts.append(ScorePart(f"being {name}", (kept - 1) * sum(part.score for part in parts)))
    if (factor := float(context.factors[document])) != 1:
        boosts = context.statistics.boosts
        places = [each.place for each in boosts if context.snapshot.passing(each.pages)[document]]
        name = f"being {'raised' if factor > 1 else 'lowered'} ({', '.join(places)}: × {factor:.3g})"
        parts.append(ScorePart(name, (factor - 1) * sum(part.score for part in parts)))
    if is_pinned or matching.boosts[document] != context.boosts[document]:
        rest = score - sum(part.score for part in parts)
        parts.append(ScorePart("being pinned" if is_pinned else "a preferred site", rest))
    return parts
