"""The search page."""

from flask import Blueprint, Response, g, render_template, request
from msgspec.structs import replace
from werkzeug.datastructures import MultiDict

from indexer.analysis.words import clean
from indexer.errors import InputError
from indexer.model.filters import host_labels, site_label
from indexer.query.boolean import QuerySyntaxError
from indexer.search.parameters import FIELD, field_parameter
from indexer.search.request import Request
from indexer.search.results import Results
from webui.auth.access import is_from_elsewhere, search_request
from webui.http.caching import cached_page
from webui.preferences import preferences
from webui.services import services
from webui.views import choices, search_options
from webui.views.directory import matching_entries
from webui.views.query_counting import (
    FROM,
    count_click,
    count_search,
    counts_searches,
    is_from_browser,
    is_new_search,
)
from webui.views.search_links import parameters, value_of, values_of

blueprint = Blueprint("search_page", __name__)


def page_request(asked: Request) -> Request:
    """The search with all that the page shows beside its hits, and with the visitor's preferences."""
    return replace(
        asked,
        facets=True,
        closest=True,
        sections=True,
        answer=True,
        excluded=(*asked.excluded, *map(site_label, _hidden_sites(asked))),
        preferred=(*asked.preferred, *map(site_label, preferences().preferred)),
    )


@blueprint.route("/count", methods=["GET", "POST"])
def count() -> Response:
    """Takes the page's word of its search. With no scripts, the page asks for this as an image."""
    asked, came_from = page_request(search_request()), request.args.get(FROM)
    is_new = request.method == "GET" or is_new_search(asked.q, came_from)
    if is_new and is_from_browser() and not is_from_elsewhere():
        count_search(asked, came_from)
    return Response(status=204)


@blueprint.post("/click")
def click() -> Response:
    """Takes the page's word that a result was opened. The answer does not tell whether it was believed."""
    if not is_from_elsewhere():
        count_click(page_request(search_request()))
    return Response(status=204)


@blueprint.get("/")
@blueprint.get("/search")
@counts_searches(lambda: page_request(search_request()), is_page=True)
@cached_page
def search() -> tuple[str, int]:
    try:
        asked = search_request()
    except InputError as error:
        return refusal_page(error)
    return results_page(asked, request.args.to_dict(flat=False))


def results_page(
    asked: Request, given: dict[str, list[str]], template: str = "search.html", embedded: bool = False
) -> tuple[str, int]:
    """Searches, and renders the page. Its forms and links are built from `given`, the parameters of /search.

    `panel.html` is the page without its header and footer. An `embedded` one offers no preferences, since a page
    of another origin cannot set them.
    """
    g.parameters = MultiDict[str, str]((_usual_name(name), value) for name in given for value in given[name])
    searcher, hidden = services().searcher, _hidden_sites(asked)
    asked = page_request(asked)
    try:
        results = searcher.search(asked)
    except InputError as error:
        return refusal_page(error, template, embedded)
    g.searched = asked, results
    category = value_of("category")
    trail = services().directory().asked_for(category) if category else []
    is_welcome = not (asked.q or results.listing)
    return _page(
        template,
        None if is_welcome else results,
        q=asked.q,
        embedded=embedded,
        hidden=hidden,
        page_count=searcher.page_count(asked.private),
        collections=choices.collections(results) if is_welcome else [],
        has_reversed_dates=asked.since and asked.until and asked.until < asked.since,
        listed=matching_entries(trail[-1], asked.q)[:3] if trail and asked.q else [],
    ), 200


def _usual_name(parameter: str) -> str:
    """`field.level` and `level` are one parameter."""
    return field_parameter(parameter.removeprefix(FIELD)) if parameter.startswith(FIELD) else parameter


def _hidden_sites(asked: Request) -> list[str]:
    """Those that the visitor has hidden. Whoever asks for a site by name wants it, hidden or not."""
    places = [label.partition(":")[2] for labels in (*asked.filters, asked.category) for label in labels]
    named = {label for place in places for label in host_labels(place.partition("/")[0])}
    return [
        site
        for site in preferences().hidden
        if (label := site_label(site)) not in named and label not in asked.q
    ]


def refusal_page(error: InputError, template: str = "search.html", embedded: bool = False) -> tuple[str, int]:
    """Renders the page with what is wrong with the search."""
    fault = error.span if isinstance(error, QuerySyntaxError) else None
    q = clean(value_of("q").encode(errors="replace").decode())
    return _page(template, None, q=q, embedded=embedded, problem=str(error), fault=fault), 400


def _page(template: str, results: Results | None, **context: object) -> str:
    kept = [name for name in choices.filter_labels(results) if name not in choices.OF_ONE_HIT]
    kept += ["collection", "facet", "prefer_site", "prefer_language", "lang", *search_options.kept_options()]
    if results:
        context |= {
            "tabs": choices.tabs(results),
            "facets": list(choices.facets(results)),
            "ways_out": list(choices.ways_out(results)),
            "orders": search_options.orders(results),
        }
    elif "problem" in context:  # no control could take back an order or a facet that does not exist
        kept = [name for name in kept if name not in ("sort", "reverse", "facet")]
    return render_template(
        template,
        results=results,
        given=parameters(),
        kept=[(name, value) for name in kept for value in values_of(name)],
        filters=list(choices.chips(results)),
        changed_options=list(search_options.option_chips()),
        options=list(search_options.options()),
        **context,
    )
