"""What the scripts on the operator's own pages ask for: the dialog's contents, results, and the box's options."""

from urllib.parse import parse_qs

from flask import Blueprint, Response, render_template, request
from msgspec.structs import replace

from indexer.errors import InputError
from indexer.search.as_typed import Found, search_as_typed
from indexer.search.request import Request
from webui.auth.access import EMBED_PREFIX, search_request
from webui.http.caching import cached_data, cached_page
from webui.http.origins import may_embed
from webui.services import services
from webui.views.api import json_response
from webui.views.choices import tabs
from webui.views.query_counting import FROM, count_click, count_search
from webui.views.search import refusal_page, results_page
from webui.views.static_files import openable

_DIALOG_HITS = 8
_BOX_HITS = 4
_BOX_COMPLETIONS = 3

blueprint = Blueprint("embedded", __name__, url_prefix=EMBED_PREFIX)


@blueprint.before_request
def _require_allowed_origin() -> tuple[str, int] | None:
    """Any origin may read the refusal. Otherwise its script could not tell it from a server that is away."""
    return None if may_embed(request.origin) else (render_template("embed/refused.html"), 403)


def _asked() -> Request:
    """The search, kept within the filters in `within`."""
    asked = search_request()
    within = search_request(parse_qs(request.args.get("within", "")))
    return replace(asked, within=within)


def _as_typed(asked: Request) -> Found:
    searcher = services().searcher
    is_finished = request.args.get("q", "")[-1:].isspace()
    return Found(asked, searcher.search(asked)) if is_finished else search_as_typed(searcher, asked)


@blueprint.get("/dialog")
@cached_page
def dialog() -> tuple[str, int]:
    try:
        asked = replace(_asked(), per_page=_DIALOG_HITS, facets=True, sections=True, answer=True)
        found = _as_typed(asked)
    except InputError as error:
        return render_template("embed/dialog.html", problem=str(error)), 400
    return render_template("embed/dialog.html", found=found, typed=asked.q, tabs=tabs(found.results)), 200


@blueprint.get("/results")
@cached_page
def results() -> tuple[str, int]:
    try:
        asked = _asked()
    except InputError as error:
        return refusal_page(error, "embed/results.html", embedded=True)
    return results_page(asked, request.args.to_dict(flat=False), "embed/results.html", embedded=True)


@blueprint.get("/box")
@cached_data
def box() -> Response:
    asked = replace(_asked(), per_page=_BOX_HITS)
    found = _as_typed(asked)
    hits = [
        {"text": hit.title, "detail": hit.snippet or hit.url, "href": openable(hit.link)}
        for hit in (*found.results.hits, *found.completion_hits[:1])
    ]
    suggestions = services().searcher.complete(asked, _BOX_COMPLETIONS)
    return json_response({"q": found.request.q, "suggestions": suggestions, "hits": hits})


@blueprint.get("/suggest")
@cached_data
def suggest() -> Response:
    return json_response({"suggestions": services().searcher.complete(_asked())})


@blueprint.post("/count")
def count() -> Response:
    """Counts a search that the visitor settled on. Keystrokes, tabs and further pages are not counted."""
    count_search(_asked(), request.args.get(FROM) or request.origin)
    return Response(status=204)


@blueprint.post("/click")
def click() -> Response:
    count_click(_asked())
    return Response(status=204)
