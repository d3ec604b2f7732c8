"""What crawls found: changes, holds, reports, and why a page is found or not."""

from flask import Blueprint, Response, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from indexer.admin import approval, crawls, removals
from indexer.admin.reports import REPORTS
from indexer.admin.why import why as explain
from indexer.errors import InputError
from indexer.store.crawl_runs import CrawlState
from indexer.store.versions import OVERWRITTEN_DAYS
from indexer.urls.subtrees import typed_page
from webui.admin.data_folder import settings, store
from webui.admin.forms import done
from webui.services import services
from webui.views.files import visible_original

blueprint = Blueprint("reports", __name__)
blueprint.add_app_template_test(crawls.offers_undo, "undoable")

_SHOWN = 100
_CRAWLS_PER_PAGE = 50
_REPORT_TITLES = {
    "broken": "Broken links",
    "failures": "Failures",
    "shells": "Empty without JavaScript",
    "traps": "Traps",
}


@blueprint.get("/crawls")
def all_crawls() -> str:
    last = max(1, (crawls.crawl_count(store()) - 1) // _CRAWLS_PER_PAGE + 1)
    page = min(max(1, request.args.get("page", 1, int)), last)
    shown = crawls.crawls(store(), _CRAWLS_PER_PAGE, skipped=(page - 1) * _CRAWLS_PER_PAGE)
    return render_template("admin/crawls.html", crawls=shown, page=page, last=last, days=OVERWRITTEN_DAYS)


@blueprint.post("/crawls/<id:key>/undo")
def undo_crawl(key: int) -> ResponseReturnValue:
    if crawls.crawl(store(), key).state == CrawlState.RUNNING:
        raise InputError(f"Crawl {key} is running. Pause or cancel it first.")
    undone = removals.undo_whole_crawl(store(), settings(), key)
    return done(f"The crawl is undone. {removals.describe(undone)}")


@blueprint.get("/crawls/<id:key>")
def crawl(key: int) -> str:
    kind = request.args.get("kind") or None
    changes = crawls.changes(store(), key, _SHOWN, kind)
    return render_template(
        "admin/crawl.html", crawl=crawls.crawl(store(), key), changes=changes, kind=kind, limit=_SHOWN
    )


@blueprint.get("/holds/<id:key>")
def hold(key: int) -> str:
    for found in crawls.holds(store()):
        if found.id == key:
            return render_template(
                "admin/hold.html", hold=found, pages=crawls.held_pages(store(), key, _SHOWN)
            )
    raise InputError(f"Hold {key} is not waiting; it may have been decided already.")


@blueprint.post("/holds/<id:key>")
def decide(key: int) -> ResponseReturnValue:
    dashboard = url_for("admin.dashboard.show")
    if request.form["action"] == "approve":
        approval.approve(store(), settings(), key)
        return done("The crawl's changes are applied.", dashboard)
    if request.form["action"] != "drop":
        abort(400)
    approval.drop(store(), key)
    return done("The crawl's changes are dropped; the pages stay as they were.", dashboard)


@blueprint.get("/reports")
def report() -> str:
    kind, under = request.args.get("kind", "broken"), request.args.get("under", "").strip()
    if kind not in REPORTS:
        abort(404)
    rows = REPORTS[kind](store(), under or None, _SHOWN)
    return render_template(
        "admin/reports.html", titles=_REPORT_TITLES, kind=kind, under=under, rows=rows, limit=_SHOWN
    )


@blueprint.get("/why")
def why() -> str:
    url, query = request.args.get("url", "").strip(), request.args.get("q", "").strip()
    explanation = explain(store(), services().searcher, url, query) if url else None
    return render_template("admin/why.html", url=url, query=query, explanation=explanation)


@blueprint.get("/copy")
def copy() -> Response:
    """Sends a page's stored copy, never under its own type: a crawled page must not run on this origin."""
    with store().reading() as connection:
        original = visible_original(connection, typed_page(request.args["url"]))
    if original is None:
        raise InputError("No copy of that page is stored, or the page is closed, excluded or removed.")
    if original.content_type.startswith("text/"):
        return Response(original.body, mimetype="text/plain")
    return Response(
        original.body, mimetype="application/octet-stream", headers={"Content-Disposition": "attachment"}
    )
