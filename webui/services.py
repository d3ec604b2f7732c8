"""What the views of one app share."""

from typing import NamedTuple

from flask import current_app, request

from indexer.config.directory import Directory
from indexer.config.following import Followed
from indexer.config.home import Home
from indexer.config.web import WebSettings
from indexer.search.searcher import Searcher


class Services(NamedTuple):
    home: Home
    searcher: Searcher
    directory: Followed[Directory]


def services() -> Services:
    found: Services = current_app.extensions["scavo"]
    return found


def web_settings() -> WebSettings:
    """As they were when the request came in. They are known even when the index cannot be opened."""
    found: WebSettings = request.environ["scavo.settings"]
    return found
