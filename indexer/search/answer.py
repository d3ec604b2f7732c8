"""Answers one request from one view of the index."""

from datetime import UTC, datetime
from urllib.parse import quote

from msgspec.structs import replace

from indexer.analysis.words import terms
from indexer.index.arrays import Array
from indexer.index.document import UNDATED, Record
from indexer.index.labels import labels_of
from indexer.query.parse import MAX_CHARACTERS, Wording, parse
from indexer.query.tree import All, Either, Label, Node, Not
from indexer.query.wordlists import synonym_key
from indexer.search.facets import facets
from indexer.search.matching import Matching
from indexer.search.ranking import Ranking
from indexer.search.request import Request
from indexer.search.results import Hit, Results
from indexer.search.snippets import snippets
from indexer.search.spelling import corrected
from indexer.search.view import View, midnight


def answer(view: View, wording: Wording, request: Request) -> Results:
    tree, matching, matches = match(view, wording, request)
    ranking = Ranking(view, matching, matches, request.fold, request.preferred)
    if request.sort == "score":
        ranking.pin(_pins(wording, request.q))
    total = len(ranking.documents)

    suggestion = corrected(view, request.q, matching)
    if suggestion and not match(view, wording, replace(request, q=suggestion))[2].any():
        suggestion = None
    closest = None
    if request.closest and not total and request.mode == "all":
        closest = answer(view, wording, replace(request, mode="any", page=1, facets=False)).hits
    return Results(
        total=total,
        suggestion=suggestion,
        hits=_hits(view, request, tree, matching, ranking),
        page=request.page,
        per_page=request.per_page,
        folded=ranking.folded,
        facets=facets(view.snapshot, ranking.documents) if request.facets else None,
        closest=closest,
    )


def match(view: View, wording: Wording, request: Request) -> tuple[Node, Matching, Array]:
    """The request's query with its filters, that tree's evaluation, and the matches within its dates."""
    tree = parse(request.q, request.mode, request.match, wording)
    if pins := _pins(wording, request.q):
        tree = Either((tree, Label(pins)))
    if request.filters or request.excluded:
        tree = All((tree, *map(Label, request.filters), Not(Label(request.excluded))))
    matching = Matching(view, tree)
    matches = matching.matches
    if request.since or request.until:
        dates = view.snapshot.dates
        matches = matches & (dates >= midnight(request.since) if request.since else dates > UNDATED)
        if request.until:
            matches &= dates < midnight(request.until) + 86400
    return tree, matching, matches


def _pins(wording: Wording, query: str) -> tuple[str, ...]:
    """A query that leaves a word out is another query than the one with that word."""
    is_plain = bool(wording.pins) and len(query) <= MAX_CHARACTERS and " -" not in f" {query}"
    return wording.pins.get(synonym_key(terms(query)), ()) if is_plain else ()


def _hits(view: View, request: Request, tree: Node, matching: Matching, ranking: Ranking) -> list[Hit]:
    start = (request.page - 1) * request.per_page
    rows = ranking.rows(request.sort, request.reverse, start, start + request.per_page)
    documents = ranking.documents[rows]
    stored = [segment.stored(number) for segment, number in map(view.snapshot.locate, documents.tolist())]
    pages = [(page, page.record()) for page in stored]
    places = ranking.places if ranking.has_places_of(documents) else matching.places(documents)
    hits = []
    for document, score, similar, (_, record), snippet in zip(
        documents.tolist(),
        ranking.scores[rows].tolist(),
        ranking.similar(documents),
        pages,
        snippets(documents * view.layout.slots, pages, places, ranking.term_weights),
        strict=True,
    ):
        url = _address(record, tree)
        hits.append(
            Hit(
                url=url,
                title=record.title,
                snippet=snippet.text,
                highlights=snippet.highlights,
                title_highlights=snippet.title_highlights,
                score=score,
                link=f"{url}#{quote(snippet.anchor, safe='=(),:/')}" if snippet.anchor else url,
                type=record.type,
                language=record.language or None,
                date=None
                if record.date is None
                else datetime.fromtimestamp(record.date, UTC).date().isoformat(),
                size=record.size,
                fields=record.fields,
                similar=similar,
                pinned=document in ranking.pinned,
                explanation=ranking.explain(document) if request.explain else None,
            )
        )
    return hits


def _address(record: Record, tree: Node) -> str:
    """Of a page's addresses, the first that lies in the sites and subtrees asked for."""
    if len(record.urls) > 1 and isinstance(tree, All):
        for url in record.urls:
            if _allows(tree, labels_of(replace(record, urls=(url,)), private=False)):
                return url
    return record.urls[0]


def _allows(node: Node, labels: frozenset[str]) -> bool:
    if isinstance(node, All):
        return all(_allows(child, labels) for child in node.required)
    return not isinstance(node, Label) or not labels.isdisjoint(node.labels)
