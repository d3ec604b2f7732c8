"""The headers of every answer: what a browser may do with it, who may keep it, and which origins may read it."""

from functools import lru_cache

from flask import Blueprint, Response, request

from indexer.config.web import WebSettings
from webui.auth.access import EMBED_PREFIX, is_in_admin, is_personal, visitor_access
from webui.http.origins import is_listed
from webui.services import web_settings

_ADMIN = (
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    ("Referrer-Policy", "same-origin"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Cache-Control", "private, no-store"),
)

blueprint = Blueprint("headers", __name__)


@blueprint.after_app_request
def _add_headers(response: Response) -> Response:
    headers = response.headers
    settings = web_settings()
    is_api = request.path.startswith(("/api/", "/mcp", "/openapi.json"))
    headers.add("X-Content-Type-Options", "nosniff")
    if is_in_admin(request.path):
        headers.update(_ADMIN)
    elif not is_api:  # JSON is never drawn, so it needs no policy
        headers.setdefault("Content-Security-Policy", _policy(settings.asset_origins))
        headers.add("Referrer-Policy", "strict-origin-when-cross-origin")
    if request.path.startswith("/static/"):
        return response
    varies = ["Cookie", "Authorization", "Accept-Language", *settings.naming_headers]
    if request.path.startswith(EMBED_PREFIX) and request.endpoint:
        # Its views refuse an origin that is not allowed, and give the others only what is public.
        varies.append("Origin")
        response.access_control_allow_origin = request.origin
    elif not is_api:
        if not settings.public_url:  # then the links of a feed are made from it
            varies.append("Host")
    elif settings.cors_origins:
        varies.append("Origin")
        _allow_origin(response, settings)
    headers.add("Vary", ", ".join(varies))
    if is_personal():
        headers["Cache-Control"] = "private, no-store"
    elif "Cache-Control" not in headers:
        headers.add("Cache-Control", "no-store")
    return response


@lru_cache(maxsize=1)
def _policy(asset_origins: tuple[str, ...]) -> str:
    sources = " ".join(["'self'", *asset_origins])
    return (
        f"default-src {sources}; img-src {sources} data:; object-src 'none'; base-uri 'none'; "
        f"form-action {sources}; frame-ancestors {sources}"
    )


def _allow_origin(response: Response, settings: WebSettings) -> None:
    """Adds the CORS header. It allows no credentials, so another origin reads only what is public."""
    # A proxy may name the user by something other than a cookie, such as their address.
    if is_listed(request.origin) and not visitor_access():
        response.access_control_allow_origin = "*" if "*" in settings.cors_origins else request.origin
        if "Retry-After" in response.headers:  # a browser would hide it from the script
            response.headers.add("Access-Control-Expose-Headers", "Retry-After")
