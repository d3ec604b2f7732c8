"""Opens indexed local files, which have no address that a browser could follow."""

import os
from io import BytesIO
from typing import BinaryIO
from urllib.parse import unquote_to_bytes

from flask import Blueprint, Response, abort, request, send_file, url_for
from turbohtml import parse

from indexer.analysis.words import clean
from indexer.config.home import Home
from indexer.extract.file_types import file_name, stated_type
from indexer.extract.formats.plain import decode, markdown_as_html
from indexer.extract.local_files import open_unlinked
from indexer.lifecycle.rules import load_rules
from indexer.lifecycle.visibility import Rules
from indexer.model.page import Page, Visibility
from indexer.store import pages
from indexer.store.database import Connection, Store
from indexer.store.presence import has_stored
from indexer.urls.identity import page_id
from indexer.urls.local_links import resolve_link
from webui.auth.access import may_see
from webui.services import services

blueprint = Blueprint("files", __name__)

# The page gets an origin of its own, runs no script and loads nothing.
_SANDBOX = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
}
_STYLE = "<style>body{font:1rem/1.5 system-ui,sans-serif;max-width:50rem;margin:auto;padding:1rem}</style>"


@blueprint.get("/file")
def file() -> Response:
    """Sends a file that was indexed, never a path of the visitor's choosing."""
    original = _original(services().home, request.args.get("url", ""))
    file_type = stated_type(original.url, "")
    if original.body and file_type in ("html", "md", "txt"):
        text = _as_text(original, file_type)
        return Response(text, mimetype="text/plain" if file_type == "txt" else "text/html", headers=_SANDBOX)
    is_pdf = file_type == "pdf"
    response = send_file(
        BytesIO(original.body) if original.body else _from_disk(original.url),
        "application/pdf" if is_pdf else "application/octet-stream",
        as_attachment=not is_pdf,
        download_name=" ".join(clean(file_name(original.url)).split()),
    )
    if is_pdf:  # the usual `object-src` can block a browser's own viewer
        response.headers["Content-Security-Policy"] = "frame-ancestors 'self'"
    return response


def _original(home: Home, url: str) -> pages.Original:
    if not (url.startswith("file:///") and has_stored(home)):
        abort(404)
    with Store(home) as store, store.reading() as connection:
        original = visible_original(connection, url + "index.html" if url.endswith("/") else url)
    return original or abort(404)


def visible_original(connection: Connection, url: str) -> pages.Original | None:
    """A page's stored copy, if today's rules let the visitor see the page."""
    key = page_id(url)
    page = pages.states(connection, [key]).get(key)
    if page is None or visibility_if_seen(page, load_rules(connection)) is None:
        return None
    return pages.original(connection, key)


def visibility_if_seen(page: Page, rules: Rules) -> Visibility | None:
    """What today's rules say of a page; None unless they let the visitor see it."""
    visibility = rules.visibility(page)
    if page.is_hidden or visibility.hidden_because or (visibility.private and not may_see(page.url)):
        return None
    return visibility


def _as_text(original: pages.Original, file_type: str) -> str:
    """Decodes the file. A page loses its active parts, and its links to other local files lead here again."""
    if file_type == "txt":
        return decode(original.body, "")
    if file_type == "md":
        page = parse(f"<!doctype html>{_STYLE}{markdown_as_html(decode(original.body, ''))}")
    else:
        page = parse(original.body, detect_encoding=True)
    page.remove("script, base, meta, form, object, embed")
    for link in page.select("a[href]:not([href^='#'])"):
        address, mark, fragment = (link.attr("href") or "").partition("#")
        target = resolve_link(address, original.url, is_local=True) or ""
        if target.startswith("file:"):
            link.attrs["href"] = url_for("files.file", url=target) + mark + fragment
    return page.html


def _from_disk(url: str) -> BinaryIO:
    """Opens a file that is catalogued or too large, and so has no stored copy."""
    try:
        return os.fdopen(open_unlinked(os.fsdecode(unquote_to_bytes(url.removeprefix("file://")))), "rb")
    except OSError:
        abort(404)
