"""The JSON API."""

from flask import Blueprint, Response
from msgspec import json

from webui.auth.access import search_request
from webui.http.caching import cached_data
from webui.services import services
from webui.views.query_counting import count_query

blueprint = Blueprint("api", __name__)


def json_response(value: object) -> Response:
    return Response(json.encode(value), content_type="application/json")


@blueprint.get("/api/search")
@cached_data
def search() -> Response:
    asked = search_request()
    results = services().searcher.search(asked)
    count_query(asked, results)
    return json_response(results)


@blueprint.get("/api/suggest")
@cached_data
def suggest() -> Response:
    return json_response({"suggestions": services().searcher.complete(search_request())})


@blueprint.get("/healthz")
def health() -> Response:
    return json_response({"pages": services().searcher.page_count(private=False)})
