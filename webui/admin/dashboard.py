"""The state of the whole engine, and what visitors search for."""

from flask import Blueprint, render_template

from indexer.admin import crawls, reports
from indexer.admin.mail import mail_failure
from indexer.admin.meaning_status import meaning_status
from indexer.admin.query_reports import QueryReport
from indexer.admin.scan_status import scan_status
from indexer.admin.site_tree import branch_at
from indexer.jobs.overview import statuses
from indexer.jobs.queue import recent_jobs
from indexer.store.crawl_runs import CrawlState
from indexer.urls.identity import origin_of
from indexer.urls.subtrees import typed_subtree
from webui.admin import plots
from webui.admin.checks import own_results
from webui.admin.data_folder import store
from webui.admin.gate import open_to_owners
from webui.admin.ownership import own_holds, own_sites, owns, owns_crawl, owns_job
from webui.admin.sites import known_sites
from webui.auth.callers import caller
from webui.services import services

blueprint = Blueprint("dashboard", __name__)

_PLOTTED = 30


@blueprint.get("/")
@open_to_owners
def show() -> str:
    latest = crawls.crawls(store(), _PLOTTED, wanted=owns_crawl)
    standing = [crawl for crawl in reversed(latest) if crawl.state != CrawlState.UNDONE]
    ended = [crawl for crawl in standing if crawl.finished_at and crawl.searchable is not None]
    # A crawl counts the pages of its whole host, which is more than an owner of a folder may know.
    of_hosts = [crawl for crawl in ended if owns(origin_of(crawl.start))]
    pages, broken = _totals()
    return render_template(
        "admin/dashboard.html",
        pages=pages,
        broken=broken,
        sites=known_sites(),
        given=own_sites(),
        crawls=latest[:6],
        plotted=ended,
        pages_plots=plots.pages_plots(of_hosts),
        changes_plot=ended and plots.changes_plot(ended),
        holds=own_holds(),
        failed_checks=[result for result in own_results() if not result.passed],
        queries=QueryReport(store(), 30, *own or ()) if (own := own_sites()) != [] else None,
        jobs=statuses(store(), recent_jobs(store(), 0, owns_job)),
        **(_of_all_sites() if caller().is_admin else {}),
    )


def _totals() -> tuple[int, int]:
    """The caller's searchable pages and broken links."""
    searcher = services().searcher
    if (own := own_sites()) is None:
        return searcher.page_count(private=True), reports.count_broken_links(store())
    branches = filter(None, (branch_at(searcher.index(), typed_subtree(url)) for url in own))
    return sum(branch.pages for branch in branches), sum(
        reports.count_broken_links(store(), url) for url in own
    )


def _of_all_sites() -> dict[str, object]:
    searcher = services().searcher
    with store().reading() as connection:
        meaning, scans = meaning_status(connection, searcher.settings()), scan_status(connection)
    return {
        "meaning": meaning,
        "scans": scans,
        "mail_failure": searcher.settings().mail.host and mail_failure(store()),
    }
