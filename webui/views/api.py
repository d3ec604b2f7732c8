"""The JSON API that reads."""

from flask import Blueprint, Response, abort, g, request
from msgspec import Struct, json

from indexer.errors import InputError
from indexer.schema import whole_number
from indexer.search.page_text import DEFAULT_LIMIT, MAX_LIMIT, MAX_OFFSET, MIN_LIMIT, NO_SUCH_PAGE, PageText
from indexer.search.parameters import PageAddress, Parameter, between
from indexer.search.results import Results
from webui.auth.access import search_request, visitor_access
from webui.http.caching import cached_data
from webui.services import services
from webui.views.operations import Failure, described
from webui.views.query_counting import counts_searches

_PAGE_PARAMETERS = (
    Parameter("url", PageAddress, "The `url` or the `link` of a hit.", is_required=True),
    Parameter("offset", between(0, MAX_OFFSET), "Where the text begins: a `next_offset`, or a passage's.", 0),
    Parameter("limit", between(MIN_LIMIT, MAX_LIMIT), "The most text, in bytes of UTF-8.", DEFAULT_LIMIT),
)
_SUGGEST_PARAMETERS = (
    Parameter("q", str, "What has been typed so far."),
    Parameter("facet", list[str], "It has no effect here."),
)

blueprint = Blueprint("api", __name__)


class Suggestions(Struct, frozen=True):
    suggestions: list[str]
    """Whole queries that complete `q` and find something."""


class Health(Struct, frozen=True):
    pages: int
    """The public pages in the index."""


def json_response(value: object) -> Response:
    return Response(json.encode(value), content_type="application/json")


@blueprint.get("/api/search")
@described("Search the pages that the caller may see", {200: Results, 304: None}, is_search=True)
@counts_searches(search_request, is_page=False)
@cached_data
def search() -> Response:
    asked = search_request()
    results = services().searcher.search(asked)
    g.searched = asked, results
    return json_response(results)


@blueprint.get("/api/suggest")
@described("Complete a query", {200: Suggestions, 304: None}, _SUGGEST_PARAMETERS, is_search=True)
@cached_data
def suggest() -> Response:
    return json_response(Suggestions(services().searcher.complete(search_request())))


@blueprint.get("/api/page")
@described(
    "Read a page's title, metadata and text", {200: PageText, 304: None, 404: Failure}, _PAGE_PARAMETERS
)
@cached_data
def page() -> Response:
    """A page that the caller may not see gets the same answer as one that never was."""
    url, offset, limit = (request.args.get(each.name, "").strip() for each in _PAGE_PARAMETERS)
    if not url:
        raise InputError("Give the parameter url: the address of a page, as a search gives it.")
    found = services().searcher.page(
        url,
        visitor_access(),
        whole_number("offset", offset or "0", MAX_OFFSET, least=0),
        whole_number("limit", limit or str(DEFAULT_LIMIT), MAX_LIMIT, least=MIN_LIMIT),
    )
    return json_response(found or abort(404, NO_SUCH_PAGE))


@blueprint.get("/healthz")
@described("Tell whether Scavo can search", {200: Health})
def health() -> Response:
    return json_response(Health(services().searcher.page_count(private=False)))
