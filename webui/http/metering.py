"""Holds anonymous callers to the rate limit, and counts and times searches for `/metrics`."""

from math import ceil
from time import monotonic

from flask import Blueprint, Response, request
from werkzeug.exceptions import TooManyRequests

from indexer.admin.callers import Proof
from webui.auth.callers import caller
from webui.services import services

_CHANNEL, _STARTED = "scavo.channel", "scavo.started"
_CHANNEL_OF_PATH = {
    **dict.fromkeys(("/", "/search", "/cgi-bin/htsearch", "/cgi-bin/htsearch.cgi"), "page"),
    **dict.fromkeys(("/embed/dialog", "/embed/results", "/embed/box"), "embed"),
    **dict.fromkeys(("/api/suggest", "/embed/suggest", "/opensearch/suggest"), "suggest"),
    "/api/search": "api",
    "/feed.atom": "feed",
}
"""With no parameters, these search for nothing."""
_UNLIMITED = ("/static/", "/healthz")

blueprint = Blueprint("metering", __name__)


def count_as_search(channel: str) -> None:
    """For a request whose path does not tell that it is one."""
    request.environ[_CHANNEL] = channel


@blueprint.before_app_request
def _admit() -> None:
    environ, path = request.environ, request.path
    environ[_STARTED] = now = monotonic()
    limit = environ["scavo.settings"].rate_limit
    if limit and not path.startswith(_UNLIMITED) and caller().proof is Proof.NONE:
        traffic = services().traffic
        if seconds := traffic.allowances.take(environ.get("REMOTE_ADDR") or "", limit, now):
            traffic.counts.add_limited()
            raise TooManyRequests(
                f"One address may send {limit:,} requests a minute. Wait a moment, or send a token.",
                retry_after=ceil(seconds),
            )
    if request.url_rule and environ.get("QUERY_STRING"):
        environ[_CHANNEL] = _CHANNEL_OF_PATH.get(request.url_rule.rule)


@blueprint.after_app_request
def _count(response: Response) -> Response:
    environ, status = request.environ, response.status_code
    if channel := environ.get(_CHANNEL):
        outcome = "ok" if status < 400 else "refused" if status < 500 else "error"
        services().traffic.counts.add_search(channel, outcome, monotonic() - environ[_STARTED])
    return response
