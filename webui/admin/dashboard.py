"""The state of the whole engine, and what visitors search for."""

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from indexer.admin import crawls, reports
from indexer.admin.checks import run_checks
from indexer.admin.meaning_status import meaning_status
from indexer.admin.query_log import KEPT_DAYS, as_csv, commonest, forget_queries, set_counting
from indexer.admin.scan_status import scan_status
from indexer.admin.site_tree import counts_below
from indexer.jobs.queue import recent_jobs
from indexer.store.crawl_runs import CrawlState
from webui.admin import plots
from webui.admin.data_folder import store
from webui.admin.forms import done
from webui.services import services

blueprint = Blueprint("dashboard", __name__)

_PLOTTED = 30


@blueprint.get("/")
def show() -> str:
    searcher = services().searcher
    latest = crawls.crawls(store(), _PLOTTED)
    standing = [crawl for crawl in reversed(latest) if crawl.state != CrawlState.UNDONE]
    ended = [crawl for crawl in standing if crawl.finished_at and crawl.searchable is not None]
    with store().reading() as connection:
        meaning = meaning_status(connection, searcher.settings())
        scans = scan_status(connection)
    return render_template(
        "admin/dashboard.html",
        meaning=meaning,
        scans=scans,
        pages=searcher.page_count(private=True),
        sites=counts_below(searcher.index(), None),
        crawls=latest[:6],
        plotted=ended,
        pages_plot=ended and plots.pages_plot(ended),
        changes_plot=ended and plots.changes_plot(ended),
        holds=crawls.holds(store()),
        failed_checks=[result for result in run_checks(searcher) if not result.passed],
        jobs=recent_jobs(store(), 0),
        broken=reports.count_broken_links(store()),
        popular=commonest(store(), limit=6),
        missed=commonest(store(), missed=True, limit=6),
    )


@blueprint.get("/queries")
def queries() -> str:
    days = min(max(1, request.args.get("days", 30, int)), KEPT_DAYS)
    popular, missed = (commonest(store(), days, missed, 50) for missed in (False, True))
    return render_template("admin/queries.html", days=days, popular=popular, missed=missed)


@blueprint.get("/queries.csv")
def queries_csv() -> Response:
    text = as_csv(commonest(store(), KEPT_DAYS, limit=None))
    # Without the byte order mark, Excel misreads UTF-8.
    return Response("\ufeff" + text, mimetype="text/csv", headers={"Content-Disposition": "attachment"})


@blueprint.post("/queries")
def change_counting() -> ResponseReturnValue:
    if request.form["action"] == "forget":
        forget_queries(store())
        return done("The counts are deleted.")
    set_counting(services().home, is_on := request.form["action"] == "on")
    return done(f"Queries are {'now' if is_on else 'no longer'} counted.")
