"""The app factory."""

from pathlib import Path

from flask import Flask, Response

from indexer.config.home import Home
from indexer.search.searcher import Searcher
from webui import access, api, errors, files, search_page
from webui.services import Services

_POLICY = "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'"


def create_app(home: str | Path | None = None) -> Flask:
    """Serves the given data folder, else SCAVO_HOME, else ./scavo-data."""
    app = Flask(__name__)
    located = Home.locate(home)
    app.extensions["scavo"] = Services(located, Searcher(located))
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    for module in (access, api, errors, files, search_page):
        app.register_blueprint(module.blueprint)
    app.after_request(_protect)
    return app


def _protect(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", _POLICY)
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "strict-origin-when-cross-origin"
    return response
