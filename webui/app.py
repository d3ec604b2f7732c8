"""The app factory."""

from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from flask import Flask

from indexer.admin.accounts import LIFETIMES
from indexer.admin.pusher import Pusher
from indexer.cluster.mirror import is_mirror
from indexer.config.directory import Directory, load_directory
from indexer.config.home import Home
from indexer.config.reloading import Reloading
from indexer.config.settings import load_settings
from indexer.config.web import WebSettings
from indexer.search.searcher import Searcher
from webui import admin, languages, templating
from webui.auth import access, auditing, callers, sessions
from webui.cluster_node import Node
from webui.current_rules import CurrentRules
from webui.http import caching, errors, headers, holding, metering
from webui.http.connections import MAX_BODY_BYTES
from webui.http.proxy import BehindProxy
from webui.services import Services
from webui.traffic import Traffic
from webui.views import (
    api,
    cards,
    directory,
    embed_scripts,
    embedded,
    files,
    htsearch,
    indexnow,
    mcp,
    metrics,
    openapi,
    preferences,
    push,
    query_counting,
    search,
    search_links,
    static_files,
    thumbnails,
    widget,
)

# In the order in which their hooks run before a request.
_BLUEPRINT_MODULES = (
    sessions, metering, callers, access, auditing, admin, api, static_files, directory, widget,
    mcp, metrics, openapi,
    errors, files, headers, holding, htsearch, languages, preferences, search, search_links, cards,
    embed_scripts, embedded, push, indexnow, thumbnails, query_counting,
)  # fmt: skip


class _App(Flask):
    session_interface = sessions.Sessions()
    jinja_environment = templating.FreshEnvironment

    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """Nothing here is a coroutine. Flask would inspect each view and hook anew for every request."""
        return func


def create_app(home: str | Path | None = None, traffic: Traffic | None = None) -> Flask:
    """Makes the app for the given data folder, else SCAVO_HOME, else ./scavo-data. It connects to no server yet.

    `traffic` is what the processes of a server share. Without it, this process counts by itself.
    """
    located = Home.locate(home)
    app = _App(__name__, static_folder=None)
    app.url_map.strict_slashes = False  # people type /directory/ too
    app.config.update(
        SESSION_COOKIE_NAME=sessions.COOKIE,
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(seconds=max(LIFETIMES.values())),
        WTF_CSRF_TIME_LIMIT=None,  # a token lasts as long as its session
        MAX_CONTENT_LENGTH=MAX_BODY_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_BODY_BYTES,
    )
    app.extensions["scavo"] = services = _services(app, located, traffic or Traffic.of(processes=1))
    languages.install(app)
    for blueprint_module in _BLUEPRINT_MODULES:
        app.register_blueprint(blueprint_module.blueprint)
    app.wsgi_app = BehindProxy(app.wsgi_app, services)  # type: ignore[method-assign]
    return app


def _services(app: Flask, home: Home, traffic: Traffic) -> Services:
    searcher = Searcher(home)
    return Services(
        home,
        searcher,
        CurrentRules(home, searcher.settings),
        Reloading.file(home.settings_file, lambda: load_settings(home).web, WebSettings()),
        Reloading.file(home.directory_file, lambda: load_directory(home), Directory.empty()),
        templating.install(app, home),
        caching.rules_digest(home),
        Pusher(home),
        traffic,
        Node(home) if is_mirror(home) else None,
    )
