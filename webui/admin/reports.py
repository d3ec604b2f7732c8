"""What crawls found: reports, and why a page is found or not."""

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue
from msgspec.structs import replace

from indexer.admin.reports import REPORTS
from indexer.admin.why import why as explain
from indexer.errors import InputError
from indexer.store.reports import BrokenLink, Finding, Trap
from indexer.urls.local_links import real_url
from indexer.urls.subtrees import typed_page
from webui.admin.data_folder import store
from webui.admin.forms import showing_mistake, with_status
from webui.admin.gate import open_to_owners
from webui.admin.ownership import own_site_of, own_sites, owns, require_own
from webui.auth.callers import caller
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
@open_to_owners
def report() -> ResponseReturnValue:
    kind, under = request.args.get("kind", "broken"), request.args.get("under", "").strip()
    if kind not in REPORTS:
        abort(404)
    rows: list[BrokenLink | Finding | Trap] = []
    with showing_mistake():
        if under:
            require_own(typed_page(under))
        own = own_sites()
        for place in [under or None] if under or own is None else own:
            rows += map(_for_caller, REPORTS[kind](store(), place, _SHOWN - len(rows)))
    return with_status(
        render_template(
            "admin/reports.html", titles=_REPORT_TITLES, kind=kind, under=under, rows=rows, limit=_SHOWN
        )
    )


def _for_caller(row: BrokenLink | Finding | Trap) -> BrokenLink | Finding | Trap:
    """An owner is not told which pages of other sites hold a link."""
    if caller().is_admin or not isinstance(row, BrokenLink):
        return row
    sources = list(filter(owns, row.sources))
    return replace(row, sources=sources, source_count=len(sources))


@blueprint.get("/why")
@open_to_owners
def why() -> ResponseReturnValue:
    url, query = request.args.get("url", "").strip(), request.args.get("q", "").strip()
    explanation, site = None, ""
    with showing_mistake():
        if url:
            require_own(page := typed_page(real_url(url)))
            site = "" if caller().is_admin else own_site_of(page)
            explanation = explain(store(), services().searcher, url, query, site)
    return with_status(
        render_template("admin/why.html", url=url, query=query, site=site, explanation=explanation)
    )


@blueprint.get("/copy")
@open_to_owners
def copy() -> Response:
    """Sends a page's stored copy, never under its own type: a crawled page must not run on this origin."""
    require_own(request.args["url"])
    with store().reading() as connection:
        original = visible_original(connection, typed_page(request.args["url"]))
    if original is None:
        raise InputError("No copy of that page is stored, or the page is closed, excluded or removed.")
    if original.content_type.startswith("text/"):
        return Response(original.body, mimetype="text/plain")
    return Response(
        original.body, mimetype="application/octet-stream", headers={"Content-Disposition": "attachment"}
    )
