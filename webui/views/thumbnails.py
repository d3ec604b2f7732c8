"""Serves a page's thumbnail to those who may see the page today."""

import re
from functools import lru_cache
from pathlib import Path
from threading import get_ident

from flask import Blueprint, Response, abort, request

from indexer.config.home import Home
from indexer.lifecycle.rules import load_rules
from indexer.lifecycle.thumbnails import image_visibility
from indexer.model.thumbnails import image_refusal, page_id_in
from indexer.store import pages, thumbnails
from indexer.store.database import Connection, Store
from webui.services import services
from webui.views.files import visibility_if_seen

BROWSER_SECONDS = 3600

blueprint = Blueprint("thumbnails", __name__)

_NAME = re.compile(r"[0-9a-f]{16}-[0-9a-f]{8}\.webp")


@blueprint.get("/thumbnail/<name>")
def thumbnail(name: str) -> Response:
    """A page that is hidden gets the same answer as one that does not exist."""
    shared = services()
    url = shared.searcher.settings().store.url
    if not (_NAME.fullmatch(name) and (url or shared.home.store_file.exists())):
        abort(404)
    if shared.node:
        shared.node.require_store()
    with _store(shared.home.path, url, get_ident()) as store, store.reading() as connection:
        response = _response(connection, page_id_in(name)) or abort(404)
    response.add_etag()
    response.make_conditional(request)
    return response


@lru_cache(maxsize=256)
def _store(folder: Path, url: str, thread: int) -> Store:
    """One for each thread. It connects anew after it was closed, but keeps its compiled statements."""
    return Store(Home(folder), url)


def _response(connection: Connection, key: int) -> Response | None:
    page, rules = pages.states(connection, [key]).get(key), load_rules(connection)
    if page is None or (seen_by := visibility_if_seen(page, rules)) is None:
        return None
    found = thumbnails.of_page(connection, key)
    if not (found and found.webp) or image_refusal(image_visibility(rules, found.addresses), [seen_by]):
        return None
    if seen_by.private:
        headers = {"Cache-Control": "private, no-store", "Cross-Origin-Resource-Policy": "same-origin"}
    else:  # a shared cache would go on showing it after the page has closed
        headers = {"Cache-Control": f"private, max-age={BROWSER_SECONDS}"}
    return Response(found.webp, mimetype="image/webp", headers=headers)
