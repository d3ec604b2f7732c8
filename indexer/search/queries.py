"""Makes an engine's query of a parsed tree and a request's filters."""

from msgspec.structs import replace

from indexer.model.document import DAY, UNDATED, midnight
from indexer.model.filters import under_label
from indexer.query.tree import All, Either, Label, Node, Not, Query, sought
from indexer.search.request import Request

SENTENCE = 6
"""So many terms, common words aside, make a query a sentence."""


def with_pins(tree: Node, pins: tuple[str, ...]) -> Node:
    """Pinned pages match whatever their words."""
    return Either((tree, Label(pins))) if pins else tree


def engine_query(tree: Node, request: Request) -> Query:
    """With all of the request's filters, except those that the link of a facet can add."""
    in_order = sorted(sought(tree), key=lambda term: term.span)
    subtrees = [Label(labels) for labels in request.filters if _is_subtree(labels)]
    if request.category:
        subtrees.append(Label(request.category))
    if subtrees or request.excluded:
        tree = All((tree, *subtrees, *_not_excluded(request)))
    dates = None
    if request.since or request.until:
        first = midnight(request.since) if request.since else UNDATED + 1
        dates = first, midnight(request.until) + DAY if request.until else -UNDATED
    return Query(
        tree,
        terms=tuple({(term.forms, term.field): term for term in in_order}.values()),
        is_sentence=sum(not term.common for term in in_order) >= SENTENCE,
        dates=dates,
        restrict=request.restrict,
        exclude=request.exclude,
        preferred=request.preferred,
    )


def with_facet_filters(query: Query, request: Request) -> Query:
    """The same object if there are none."""
    filters: list[Node] = [node for _, node in request.conditions]
    for labels in request.filters:
        if not _is_subtree(labels):
            filters.append(Label(tuple(label for label in labels if label not in request.excluded)))
    return replace(query, tree=All((query.tree, *filters))) if filters else query


def _not_excluded(request: Request) -> list[Node]:
    places = tuple(label for label in request.excluded if _is_subtree((label,)))
    sites = tuple(label for label in request.excluded if label not in places)
    return (
        [Not(Label(places)), Either((Not(Label(sites)), Label(request.spared)))] if request.excluded else []
    )


def _is_subtree(labels: tuple[str, ...]) -> bool:
    return labels[0].startswith(under_label(""))
