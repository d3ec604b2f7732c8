"""The search page."""

from urllib.parse import urlencode

from flask import Blueprint, g, render_template, request, url_for
from msgspec.structs import replace
from werkzeug.datastructures import MultiDict

from indexer.errors import InputError
from indexer.model.filters import site_label
from indexer.query.boolean import QuerySyntaxError
from indexer.schema import KeywordField, facet_fields
from indexer.search.request import Request
from webui.auth.access import search_request
from webui.http.caching import cached_page
from webui.preferences import preferences
from webui.services import services
from webui.views.directory import matching_entries
from webui.views.query_counting import count_query

blueprint = Blueprint("search_page", __name__)
blueprint.add_app_template_global(facet_fields)


@blueprint.get("/")
@blueprint.get("/search")
@cached_page
def search() -> tuple[str, int]:
    try:
        asked = search_request()
    except InputError as error:
        return _refusal(error)
    return results_page(asked, request.args.to_dict(flat=False))


def results_page(asked: Request, parameters: dict[str, list[str]]) -> tuple[str, int]:
    """Searches, and renders the page. Its form and links are built from `parameters`, which are those of /search."""
    g.parameters = given = MultiDict[str, str](parameters)
    searcher, chosen = services().searcher, preferences()
    # Whoever asks for a site by name wants it, hidden or not.
    named = {label.partition("/")[0].partition(":")[2] for group in asked.filters for label in group}
    hidden = [site for site in chosen.hidden if site not in named and site_label(site) not in asked.q]
    asked = replace(
        asked,
        facets=True,
        closest=True,
        excluded=(*asked.excluded, *map(site_label, hidden)),
        preferred=(*asked.preferred, *map(site_label, chosen.preferred)),
    )
    try:
        results = searcher.search(asked) if asked.q else None
    except InputError as error:
        return _refusal(error, asked.q)
    if results:
        count_query(asked, results)
    category = given.get("category", "").strip()
    trail = services().directory().asked_for(category) if category else []
    return render_template(
        "search.html",
        q=asked.q,
        results=results,
        hidden=hidden,
        page_count=searcher.page_count(asked.private),
        trail=trail,
        listed=matching_entries(trail[-1], asked.q)[:3] if trail else [],
    ), 200


def _refusal(error: InputError, q: str | None = None) -> tuple[str, int]:
    fault = error.span if isinstance(error, QuerySyntaxError) else None
    q = request.args.get("q", "") if q is None else q
    return render_template("search.html", q=q, problem=str(error), fault=fault), 400


@blueprint.app_template_global()
def facet_rows(field: KeywordField, counts: dict[str, int]) -> list[tuple[str, int]]:
    """A facet's values as they are listed: numbers from the greatest down, others from the commonest."""
    rows = list(counts.items())
    return sorted(rows, key=lambda row: -int(row[0])) if field.is_number else rows


@blueprint.app_template_global()
def parameters() -> MultiDict[str, str]:
    given: MultiDict[str, str] = g.get("parameters", request.args)
    return given


@blueprint.app_template_global()
def this_search(endpoint: str = "search_page.search", /, **changes: object) -> str:
    """The current search with some parameters replaced, or dropped by None. It opens at the first page."""
    merged = parameters().to_dict(flat=False) | {"page": None} | changes
    given = {name: value for name, value in merged.items() if value not in (None, [""], [])}
    return f"{url_for(endpoint)}?{urlencode(given, doseq=True)}".removesuffix("?")
