"""What the views of one app share."""

from typing import NamedTuple

from flask import current_app

from indexer.config.home import Home
from indexer.search.searcher import Searcher


class Services(NamedTuple):
    home: Home
    searcher: Searcher


def services() -> Services:
    found: Services = current_app.extensions["scavo"]
    return found
