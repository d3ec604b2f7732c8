"""What crawls found: changes, holds, reports, and the story of one page."""

from flask import Response, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from indexer.admin import approval, crawls, reports
from indexer.admin.why import why as explain
from indexer.errors import InputError
from indexer.store import pages
from indexer.urls.identity import page_id
from indexer.urls.subtrees import typed_page
from webui.admin.data_folder import settings, store
from webui.admin.showing import done
from webui.services import services

_SHOWN = 100
_REPORTS = {
    "broken": ("Broken links", reports.broken_links),
    "failures": ("Failures", reports.failures),
    "shells": ("Empty without JavaScript", reports.shells),
    "traps": ("Traps", reports.traps),
}


def crawl(key: int) -> str:
    kind = request.args.get("kind") or None
    changes = crawls.changes(store(), key, _SHOWN, kind)
    return render_template(
        "admin/crawl.html", crawl=crawls.crawl(store(), key), changes=changes, kind=kind, limit=_SHOWN
    )


def hold(key: int) -> str:
    for found in crawls.holds(store()):
        if found.id == key:
            return render_template(
                "admin/hold.html", hold=found, pages=crawls.held_pages(store(), key, _SHOWN)
            )
    raise InputError(f"Hold {key} is not waiting; it may have been decided already.")


def decide(key: int) -> ResponseReturnValue:
    if request.form["action"] == "approve":
        approval.approve(store(), settings(), key)
        return done("The crawl's changes are applied.", url_for("admin.dashboard:show"))
    if request.form["action"] != "drop":
        abort(400)
    approval.drop(store(), key)
    return done(
        "The crawl's changes are dropped; the pages stay as they were.", url_for("admin.dashboard:show")
    )


def report() -> str:
    kind, under = request.args.get("kind", "broken"), request.args.get("under", "").strip()
    if kind not in _REPORTS:
        abort(404)
    rows = _REPORTS[kind][1](store(), under or None, _SHOWN)
    titles = {name: title for name, (title, _) in _REPORTS.items()}
    return render_template(
        "admin/reports.html", titles=titles, kind=kind, under=under, rows=rows, limit=_SHOWN
    )


def why() -> str:
    url, query = request.args.get("url", "").strip(), request.args.get("q", "").strip()
    explanation = explain(store(), services().searcher, url, query) if url else None
    return render_template("admin/why.html", url=url, query=query, explanation=explanation)


def copy() -> Response:
    """Never under its own type: a crawled page must not run on this origin."""
    with store().reading() as connection:
        original = pages.original(connection, page_id(typed_page(request.args["url"])))
    if original is None:
        raise InputError("No copy of that page is stored.")
    if original.content_type.startswith("text/"):
        return Response(original.body, mimetype="text/plain")
    return Response(
        original.body, mimetype="application/octet-stream", headers={"Content-Disposition": "attachment"}
    )
