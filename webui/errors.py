"""Turns failures into a page, or into JSON for the API."""

from flask import Blueprint, Response, current_app, make_response, render_template, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from indexer.errors import InputError, ScavoError
from webui.api import json_response

blueprint = Blueprint("errors", __name__)


def _answer(message: str, status: int) -> Response:
    if request.path.startswith(("/api/", "/healthz")):
        return json_response({"error": message}, status)
    return make_response(render_template("error.html", message=message, status=status), status)


@blueprint.app_errorhandler(InputError)
def _bad_input(error: InputError) -> Response:
    return _answer(str(error), 400)


@blueprint.app_errorhandler(ScavoError)
def _unavailable(error: ScavoError) -> Response:
    current_app.logger.error("%s", error)  # it names paths, which are for the operator
    return _answer("Search is unavailable at the moment. The server's log says why.", 503)


@blueprint.app_errorhandler(HTTPException)
def _http_error(error: HTTPException) -> Response:
    response = _answer(error.description or error.name, error.code or 500)
    if isinstance(error, MethodNotAllowed):
        response.allow.update(error.valid_methods or ())
    return response
