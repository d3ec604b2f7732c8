"""What the views of one app share."""

from typing import NamedTuple, cast

from flask import Flask, current_app, request

from indexer.admin.pusher import Pusher
from indexer.config.directory import Directory
from indexer.config.home import Home
from indexer.config.reloading import Reloading
from indexer.config.web import WebSettings
from indexer.search.searcher import Searcher
from webui.cluster_node import Node
from webui.current_rules import CurrentRules
from webui.templating import Overrides
from webui.traffic import Traffic

PROBLEM = "scavo.problem"
"""Where in a request's environment a failure waits until Flask can answer for it."""


class Services(NamedTuple):
    home: Home
    searcher: Searcher
    current_rules: CurrentRules
    settings: Reloading[WebSettings]
    directory: Reloading[Directory]
    overrides: Reloading[Overrides]
    rules_digest: Reloading[str]
    """Of the program, the settings and the word lists."""
    pusher: Pusher
    traffic: Traffic
    node: Node | None
    """Only in a cluster."""


def services(app: Flask = current_app) -> Services:
    return cast("Services", app.extensions["scavo"])


def web_settings() -> WebSettings:
    """The web settings as they were when the request came in. They are known even when the index cannot be opened."""
    return cast("WebSettings", request.environ["scavo.settings"])


def has_custom_css() -> bool:
    return (services().home.static_path / "custom.css").exists()
