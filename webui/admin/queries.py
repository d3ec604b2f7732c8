"""What visitors searched for and clicked, on one site or on all."""

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from indexer.admin.query_log import forget_queries, set_counting
from indexer.admin.query_reports import QueryReport
from indexer.store.query_log import KEPT_DAYS
from webui.admin.data_folder import store
from webui.admin.forms import done, paged
from webui.admin.gate import open_to_owners
from webui.admin.ownership import chosen_site
from webui.admin.sites import known_sites
from webui.services import services

blueprint = Blueprint("queries", __name__)

_LISTS = ("missed", "unclicked", "popular", "clicked")


def chosen_days() -> int:
    return min(max(1, request.values.get("days", 30, int)), KEPT_DAYS)


def chosen_report() -> QueryReport:
    return QueryReport(store(), chosen_days(), chosen_site())


def _chosen_list() -> str | None:
    name = request.args.get("list") or None
    return name if name in (*_LISTS, None) else abort(404)


@blueprint.get("/queries")
@open_to_owners
def show() -> str:
    """Shows the start of every list, or a page of one."""
    report, name = chosen_report(), _chosen_list()
    rows, pager = paged(getattr(report, name) if name else [])
    return render_template(
        "admin/queries.html",
        report=report,
        site=chosen_site(),
        sites=known_sites(),
        days=chosen_days(),
        chosen=name,
        rows=rows,
        pager=pager,
    )


@blueprint.get("/queries.csv")
@open_to_owners
def download() -> Response:
    report, name = chosen_report(), _chosen_list() or "popular"
    text = report.clicks_csv() if name == "clicked" else report.queries_csv(getattr(report, name))
    file = f"queries-{name}-{report.first_day}-to-{report.last_day}.csv"
    # Without the byte order mark, Excel misreads UTF-8.
    return Response(
        "\ufeff" + text, mimetype="text/csv", headers={"Content-Disposition": f"attachment; filename={file}"}
    )


@blueprint.post("/queries")
def change_counting() -> ResponseReturnValue:
    if request.form["action"] == "forget":
        forget_queries(store())
        return done("The counts are deleted.")
    set_counting(services().home, is_on := request.form["action"] == "on")
    return done(f"Queries are {'now' if is_on else 'no longer'} counted.")
