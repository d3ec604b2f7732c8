"""The JSON API."""

from flask import Blueprint, Response, request
from msgspec import json

from webui.access import audience, search_request
from webui.counting import count_query
from webui.services import services, web_settings

blueprint = Blueprint("api", __name__)


def json_response(value: object, status: int = 200) -> Response:
    return Response(json.encode(value), status, mimetype="application/json")


@blueprint.get("/api/search")
def search() -> Response:
    asked = search_request()
    results = services().searcher.search(asked)
    count_query(asked, results)
    return json_response(results)


@blueprint.get("/api/suggest")
def suggest() -> Response:
    return json_response({"suggestions": services().searcher.complete(search_request())})


@blueprint.get("/healthz")
def health() -> Response:
    return json_response({"pages": services().searcher.page_count(private=False)})


@blueprint.after_app_request
def _share(response: Response) -> Response:
    """Credentials are never allowed, so another origin reads only what an anonymous visitor could."""
    allowed = {origin.rstrip("/").lower() for origin in web_settings().cors_origins}
    if allowed and request.path.startswith("/api/"):
        response.vary.add("Origin")
        # A proxy may name the user by something other than a cookie, such as their address.
        if (request.origin in allowed or "*" in allowed) and not audience():
            response.access_control_allow_origin = "*" if "*" in allowed else request.origin
    return response
