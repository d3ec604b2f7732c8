"""What the views of one app share."""

from typing import TYPE_CHECKING, NamedTuple

from flask import Flask, current_app, request

from indexer.config.directory import Directory
from indexer.config.home import Home
from indexer.config.reloading import Reloading
from indexer.config.web import WebSettings
from indexer.search.searcher import Searcher

if TYPE_CHECKING:
    from webui.cluster_node import Node
    from webui.templating import Overrides

PROBLEM = "scavo.problem"
"""Where in a request's environment a failure waits until Flask can answer for it."""


class Services(NamedTuple):
    home: Home
    searcher: Searcher
    settings: Reloading[WebSettings]
    directory: Reloading[Directory]
    overrides: "Reloading[Overrides]"
    node: "Node | None"
    """Only in a cluster."""


def services(app: Flask = current_app) -> Services:
    found: Services = app.extensions["scavo"]
    return found


def web_settings() -> WebSettings:
    """As they were when the request came in. They are known even when the index cannot be opened."""
    found: WebSettings = request.environ["scavo.settings"]
    return found
