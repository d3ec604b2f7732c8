"""Search from elsewhere: OpenSearch for browsers, Atom for feed readers."""

import re
from datetime import UTC, datetime

from flask import Blueprint, Response, render_template, request
from msgspec import json

from indexer.errors import InputError
from webui.auth.access import search_request
from webui.http.caching import cached_data, cached_page
from webui.services import services

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

blueprint = Blueprint("embedding", __name__)


def _xml(template: str, mimetype: str, **context: object) -> Response:
    return Response(_NOT_XML.sub("", render_template(template, **context)), mimetype=mimetype)


@blueprint.get("/opensearch.xml")
def description() -> Response:
    return _xml("opensearch.xml", "application/opensearchdescription+xml")


@blueprint.get("/opensearch/suggest")
@cached_data
def suggestions() -> Response:
    answer = [request.args.get("q", ""), services().searcher.complete(search_request())]
    return Response(json.encode(answer), mimetype="application/x-suggestions+json")


@blueprint.get("/feed.atom")
@cached_page
def feed() -> Response:
    """An Atom feed of the newest matches first, unless the parameters say otherwise."""
    asked = search_request({"sort": ["date"], "per_page": ["30"]} | request.args.to_dict(flat=False))
    if not asked.q:
        raise InputError("A feed needs a query: /feed.atom?q=words")
    hits = services().searcher.search(asked).hits
    # Atom wants a date on everything. One that moved would make readers show an undated page again and again.
    undated = datetime.fromtimestamp(0, UTC).date().isoformat()
    updated = max((hit.date or undated for hit in hits), default=undated)
    return _xml("feed.xml", "application/atom+xml", q=asked.q, hits=hits, undated=undated, updated=updated)
