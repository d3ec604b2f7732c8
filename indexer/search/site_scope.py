"""Tells which one site or folder a search is limited to."""

from msgspec.structs import replace

from indexer.search.request import Request
from indexer.urls.subtrees import typed_subtree

_PLACE_KINDS = ("site:", "host:", "under:")


def limited_to(request: Request) -> str:
    """The narrowest place that a filter names alone, as `typed_subtree` spells it; empty if there is none."""
    filters = (*request.filters, *(request.within.filters if request.within else ()))
    alone = (labels[0] for labels in filters if len(labels) == 1 and labels[0].startswith(_PLACE_KINDS))
    return max((label.partition(":")[2] for label in alone), key=len, default="")


def is_limited_to(request: Request, site: str) -> bool:
    """Whether it searches only this site or folder, or a part of it. `www.` makes no difference."""
    place, root = limited_to(request).removeprefix("www."), typed_subtree(site).removeprefix("www.")
    return bool(place) and f"{place}/".startswith(f"{root}/")


def unfiltered(request: Request, keep_places: bool) -> Request:
    """The same words, with none of the visitor's filters but perhaps those for sites and folders."""
    plain = Request(request.q, request.mode, request.match, correct=request.correct, private=request.private)
    if not keep_places:
        return plain
    places = tuple(labels for labels in request.filters if labels[0].startswith(_PLACE_KINDS))
    return replace(plain, filters=places, within=request.within)
