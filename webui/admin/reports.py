"""What crawls found: reports, and why a page is found or not."""

from flask import Blueprint, Response, abort, render_template, request

from indexer.admin.reports import REPORTS
from indexer.admin.why import why as explain
from indexer.errors import InputError
from indexer.urls.subtrees import typed_page
from webui.admin.data_folder import store
from webui.services import services
from webui.views.files import visible_original

blueprint = Blueprint("reports", __name__)

_SHOWN = 100
_REPORT_TITLES = {
    "broken": "Broken links",
    "failures": "Failures",
    "shells": "Empty without JavaScript",
    "traps": "Traps",
}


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
