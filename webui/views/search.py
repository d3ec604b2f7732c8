"""The search page."""

from flask import Blueprint, g, render_template, request
from msgspec.structs import replace
from werkzeug.datastructures import MultiDict

from indexer.analysis.words import clean
from indexer.errors import InputError
from indexer.model.filters import site_label
from indexer.query.boolean import QuerySyntaxError
from indexer.search.request import Request
from indexer.search.results import Results
from webui.auth.access import search_request
from webui.http.caching import cached_page
from webui.preferences import preferences
from webui.services import services
from webui.views import choices
from webui.views.directory import matching_entries
from webui.views.query_counting import count_query
from webui.views.search_links import parameters, value_of

blueprint = Blueprint("search_page", __name__)


@blueprint.get("/")
@blueprint.get("/search")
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
    g.parameters = MultiDict[str, str](given)
    searcher, chosen = services().searcher, preferences()
    # Whoever asks for a site by name wants it, hidden or not.
    named = {label.partition("/")[0].partition(":")[2] for group in asked.filters for label in group}
    hidden = [site for site in chosen.hidden if site not in named and site_label(site) not in asked.q]
    asked = replace(
        asked,
        facets=True,
        closest=True,
        sections=True,
        answer=True,
        excluded=(*asked.excluded, *map(site_label, hidden)),
        preferred=(*asked.preferred, *map(site_label, chosen.preferred)),
    )
    try:
        results = searcher.search(asked) if asked.q else None
    except InputError as error:
        return refusal_page(error, template, embedded)
    if results and not embedded:  # a script reports the search that its visitor settled on
        count_query(asked, results)
    category = value_of("category")
    trail = services().directory().asked_for(category) if category else []
    return _page(
        template,
        results,
        q=asked.q,
        embedded=embedded,
        hidden=hidden,
        page_count=searcher.page_count(asked.private),
        trail=trail,
        listed=matching_entries(trail[-1], asked.q)[:3] if trail else [],
    ), 200


def refusal_page(error: InputError, template: str = "search.html", embedded: bool = False) -> tuple[str, int]:
    """Renders the page with what is wrong with the search."""
    fault = error.span if isinstance(error, QuerySyntaxError) else None
    q = clean(value_of("q").encode(errors="replace").decode())
    return _page(template, None, q=q, embedded=embedded, problem=str(error), fault=fault), 400


def _page(template: str, results: Results | None, **context: object) -> str:
    return render_template(
        template,
        results=results,
        given=parameters(),
        kept=choices.kept_for_next_search(),
        chips=list(choices.chips({})),
        facets=list(choices.facets(results)) if results else [],
        orders=choices.orders(),
        options=list(choices.options()),
        **context,
    )
