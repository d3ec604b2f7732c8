"""The search page."""

from collections.abc import Sequence
from urllib.parse import unquote, urlencode

from flask import Blueprint, render_template, request, url_for
from markupsafe import Markup, escape

from indexer.errors import InputError
from indexer.query.boolean import QuerySyntaxError
from indexer.search.results import Hit, Span
from indexer.urls.identity import folder_of
from indexer.urls.places import host_of
from webui.access import search_request
from webui.services import services

blueprint = Blueprint("search_page", __name__)
blueprint.add_app_template_filter(host_of, "host")
blueprint.add_app_template_filter(folder_of, "folder")


@blueprint.get("/")
@blueprint.get("/search")
def search() -> tuple[str, int]:
    searcher = services().searcher
    try:
        asked = search_request(facets="1", closest="1")
        results = searcher.search(asked) if asked.q else None
    except InputError as error:
        fault = error.span if isinstance(error, QuerySyntaxError) else None
        return render_template("search.html", problem=str(error), fault=fault), 400
    return render_template("search.html", results=results, page_count=searcher.page_count(asked.private)), 200


@blueprint.app_template_global()
def this_search(**changes: object) -> str:
    """The current search with some parameters replaced, or dropped by None. It opens at the first page."""
    parameters = request.args.to_dict(flat=False) | {"page": None} | changes
    given = {name: value for name, value in parameters.items() if value not in (None, [""])}
    return f"{url_for('search_page.search')}?{urlencode(given, doseq=True)}"


@blueprint.app_template_filter()
def marked(text: str, spans: Sequence[Span]) -> Markup:
    html, done = Markup(), 0
    for start, stop in spans:
        html += escape(text[done:start]) + Markup("<mark>{}</mark>").format(text[start:stop])
        done = stop
    return html + text[done:]


@blueprint.app_template_filter()
def link(hit: Hit) -> str:
    return url_for("files.file", url=hit.url) if hit.url.startswith("file:") else hit.link


@blueprint.app_template_filter()
def readable(url: str) -> str:
    return unquote(url.partition("://")[2] or url)
