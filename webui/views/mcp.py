"""`/mcp`: the Model Context Protocol over Streamable HTTP. Each POST gets one JSON answer, and there is no session."""

from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, Response, abort, request

from indexer.mcp import protocol
from indexer.search.page_text import PageText
from indexer.search.results import Results
from webui.auth.access import search_request, visitor_access
from webui.http.metering import count_as_search
from webui.http.origins import is_listed
from webui.services import services, web_settings
from webui.views.api import json_response

_ALLOWED_HEADERS = ("Content-Type", protocol.VERSION_HEADER, protocol.METHOD_HEADER, protocol.NAME_HEADER)

blueprint = Blueprint("mcp", __name__)


class _CallersPages:
    def search(self, parameters: dict[str, list[str]]) -> Results:
        count_as_search("mcp")
        return services().searcher.search(search_request(parameters))

    def page(self, url: str, offset: int, limit: int) -> PageText | None:
        return services().searcher.page(url, visitor_access(), offset, limit)

    def title(self) -> str:
        return web_settings().title

    def hosts(self) -> list[str]:
        return services().searcher.catalog(visitor_access()).hosts


@blueprint.route("/mcp", methods=["POST", "OPTIONS"])
def mcp() -> Response:
    if request.origin is not None and not (is_listed(request.origin) or _is_ours(request.origin)):
        abort(403, "Pages of this origin may not use MCP. The setting web.cors_origins lists those that may.")
    if request.method == "OPTIONS":
        return Response(status=204, headers={"Access-Control-Allow-Headers": ", ".join(_ALLOWED_HEADERS)})
    if not request.is_json:
        abort(415, "Send a JSON-RPC message, with `Content-Type: application/json`.")
    if request.accept_mimetypes and not request.accept_mimetypes.accept_json:
        abort(406, "The answer is JSON, so `Accept` must have application/json.")
    headers: Any = request.headers
    message, status = protocol.answer(request.get_data(), _CallersPages(), headers)
    response = Response() if message is None else json_response(message)
    response.status_code = status
    return response


def _is_ours(origin: str) -> bool:
    """By DNS rebinding, any site can have its own name in `Host`. So a name counts only if the operator gave it."""
    if origin != f"{request.scheme}://{request.host}":
        return False
    try:
        host = urlsplit(origin).hostname or ""
        return bool(web_settings().public_url or host == "localhost" or ip_address(host))
    except ValueError:
        return False
