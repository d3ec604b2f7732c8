"""The JSON API."""

from flask import Blueprint, Response
from msgspec import json

from webui.access import search_request
from webui.services import services

blueprint = Blueprint("api", __name__)


def json_response(value: object, status: int = 200) -> Response:
    return Response(json.encode(value), status, mimetype="application/json")


@blueprint.get("/api/search")
def search() -> Response:
    return json_response(services().searcher.search(search_request()))


@blueprint.get("/api/suggest")
def suggest() -> Response:
    return json_response({"suggestions": services().searcher.complete(search_request())})


@blueprint.get("/healthz")
def health() -> Response:
    return json_response({"pages": services().searcher.page_count(private=False)})
