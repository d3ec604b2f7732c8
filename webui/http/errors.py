"""Turns failures into a page, or into JSON for the API."""

import time
from functools import lru_cache

from flask import Blueprint, Response, current_app, make_response, render_template, request
from werkzeug.exceptions import HTTPException, InternalServerError, MethodNotAllowed

from indexer.errors import InputError, ScavoError, UnavailableError
from webui.templating import render_ours
from webui.views.api import json_response

blueprint = Blueprint("errors", __name__)


def _answer(message: str, status: int, is_passing: bool = False) -> Response:
    if request.path.startswith(("/api/", "/healthz", "/opensearch/")):
        summary = "Search is unavailable at the moment. " * (status >= 500)
        return json_response({"error": summary + message}, status)
    context = {"message": message, "status": status, "is_passing": is_passing}
    try:
        page = render_template("error.html", **context)
    except Exception:  # the operator's templates can fail in any way
        current_app.logger.exception("The error page cannot be drawn with the data folder's templates.")
        page = render_ours("error.html", **context)
    return make_response(page, status)


@blueprint.app_errorhandler(ScavoError)
def refusal(error: ScavoError) -> Response:
    """Errors other than the visitor's own name paths and servers, which are for the operator alone."""
    if isinstance(error, InputError):
        return _answer(str(error), 400)
    _log_once(str(error), minute=int(time.monotonic() // 60))
    if not isinstance(error, UnavailableError):
        return _answer("The server's log says why.", 503)
    response = _answer("Try again in a moment.", 503, is_passing=True)
    response.headers["Retry-After"] = "5"
    return response


@lru_cache(maxsize=16)
def _log_once(message: str, minute: int) -> None:
    """While a server is away, every request meets the same error."""
    current_app.logger.error("%s", message)


@blueprint.app_errorhandler(HTTPException)
def _http_error(error: HTTPException) -> Response:
    if isinstance(error, InternalServerError):
        return _answer("The server's log says why.", 500)
    response = _answer(error.description or error.name, error.code or 500)
    if isinstance(error, MethodNotAllowed):
        response.allow.update(error.valid_methods or ())
    return response
