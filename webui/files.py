"""Opens indexed local files, which have no address that a browser could follow."""

from flask import Blueprint, Response, abort, request

from indexer.urls.identity import page_id
from webui.access import sees_private
from webui.services import services

blueprint = Blueprint("files", __name__)


@blueprint.get("/file")
def file() -> Response:
    """Sends the stored copy, never a path of the visitor's choosing; and as text, never as a live page."""
    from indexer.store import pages
    from indexer.store.database import Store

    url, home = request.args.get("url", ""), services().home
    original = None
    if url.startswith("file:///") and home.store_file.exists():
        with Store(home) as store, store.reading() as connection:
            original = pages.original(connection, page_id(url))
    if original is None or (original.private and not sees_private()):
        abort(404)
    return Response(original.body, mimetype="text/plain", headers={"Content-Security-Policy": "sandbox"})
