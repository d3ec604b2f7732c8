"""Turns failures into a page, or into JSON for the API."""

import time
from functools import lru_cache

from flask import Blueprint, Response, current_app, make_response, render_template, request
from werkzeug.exceptions import (
    HTTPException,
    InternalServerError,
    MethodNotAllowed,
    TooManyRequests,
    Unauthorized,
)

from indexer.errors import IndexOutdatedError, InputError, ScavoError, UnavailableError
from indexer.mcp.protocol import Code, error_message
from webui.templating import render_ours

_REBUILDING = "The index is being rebuilt after an upgrade. Try again in a few minutes."
_FOR_PROGRAMS = (
    "/api/",
    "/healthz",
    "/opensearch/",
    "/indexnow",
    "/IndexNow",
    "/mcp",
    "/metrics",
    "/openapi.json",
)

blueprint = Blueprint("errors", __name__)


def _answer(message: str, status: int, retry_seconds: int | None = None) -> Response:
    """The error as JSON or as a page. `retry_seconds` is for a failure that will pass by itself."""
    if request.path.startswith(_FOR_PROGRAMS):
        text = ("Search is unavailable at the moment. " if status >= 500 else "") + message
        code = Code.INTERNAL_ERROR if status >= 500 else Code.INVALID_REQUEST
        body = error_message(code, text) if request.path.startswith("/mcp") else {"error": text}
        response = make_response(body, status)
    else:
        context = {"message": message, "status": status, "is_passing": retry_seconds is not None}
        context["is_rebuilding"] = message == _REBUILDING
        try:
            page = render_template("error.html", **context)
        except Exception:  # the operator's templates can fail in any way
            current_app.logger.exception("The error page cannot be drawn with the data folder's templates.")
            page = render_ours("error.html", **context)
        response = make_response(page, status)
    response.retry_after = retry_seconds
    return response


@blueprint.app_errorhandler(ScavoError)
def refusal(error: ScavoError) -> Response:
    """Tells visitors only of their own mistakes. Other messages name paths and servers, and go to the log."""
    if isinstance(error, InputError):
        return _answer(str(error), 400)
    _log_once(str(error), minute=int(time.monotonic() // 60))
    if isinstance(error, IndexOutdatedError):
        return _answer(_REBUILDING, 503, retry_seconds=30)
    if isinstance(error, UnavailableError):
        return _answer("Try again in a moment.", 503, retry_seconds=5)
    return _answer("The server's log says why.", 503)


@lru_cache(maxsize=16)
def _log_once(message: str, minute: int) -> None:
    """Logs a message once a minute: while a server is away, every request meets the same error."""
    current_app.logger.error("%s", message)


@blueprint.app_errorhandler(HTTPException)
def http_error(error: HTTPException) -> Response:
    if isinstance(error, InternalServerError):
        return _answer("The server's log says why.", 500)
    seconds = error.retry_after if isinstance(error, TooManyRequests) else None
    response = _answer(
        error.description or error.name, error.code or 500, seconds if isinstance(seconds, int) else None
    )
    if isinstance(error, MethodNotAllowed):
        response.allow.update(error.valid_methods or ())
    if isinstance(error, Unauthorized) and error.www_authenticate:
        response.www_authenticate = list(error.www_authenticate)
    return response
