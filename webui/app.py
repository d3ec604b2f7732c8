"""The app factory."""

import pkgutil
from datetime import timedelta
from importlib import import_module
from pathlib import Path

from flask import Flask, Response, request
from flask.sessions import SecureCookieSessionInterface

import webui
from indexer.config.directory import Directory, load_directory
from indexer.config.following import Followed
from indexer.config.home import Home
from indexer.jobs.accounts import LIFETIMES, cookie_secret
from indexer.search.searcher import Searcher
from webui import appearance, languages
from webui.proxy import BehindProxy
from webui.services import Services, web_settings


class _Sessions(SecureCookieSessionInterface):
    """The cookie follows the request: secure over https, and confined to our path prefix."""

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure

    def get_cookie_path(self, app: Flask) -> str:
        return request.script_root or "/"


def create_app(home: str | Path | None = None) -> Flask:
    """Serves the given data folder, else SCAVO_HOME, else ./scavo-data."""
    located = Home.locate(home)
    app = Flask(__name__, static_folder=None)
    directory = Followed.file(located.directory_file, lambda: load_directory(located), Directory.empty())
    app.extensions["scavo"] = Services(located, Searcher(located), directory)
    app.url_map.strict_slashes = False  # people type /directory/ too
    app.session_interface = _Sessions()
    app.config.update(
        SECRET_KEY=cookie_secret(located),
        SESSION_COOKIE_NAME="scavo-session",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(seconds=max(LIFETIMES.values())),
        WTF_CSRF_TIME_LIMIT=None,  # a token lasts as long as its session
        MAX_CONTENT_LENGTH=4 << 20,
        MAX_FORM_MEMORY_SIZE=4 << 20,
    )
    appearance.install(app, located)
    languages.install(app)
    for module in pkgutil.iter_modules(webui.__path__):
        if module.name != "__main__" and hasattr(views := import_module(f"webui.{module.name}"), "blueprint"):
            app.register_blueprint(views.blueprint)
    app.after_request(_protect)
    app.wsgi_app = BehindProxy(app.wsgi_app, located)  # type: ignore[method-assign]
    return app


def _protect(response: Response) -> Response:
    sources = " ".join(["'self'", *web_settings().asset_origins])
    response.headers.setdefault(
        "Content-Security-Policy",
        f"default-src {sources}; img-src {sources} data:; object-src 'none'; base-uri 'none'; "
        f"form-action {sources}; frame-ancestors {sources}",
    )
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers.setdefault("Referrer-Policy", "strict-origin-when-cross-origin")
    return response
