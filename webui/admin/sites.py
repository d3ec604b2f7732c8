"""Lists and adds sites, shows how one is, and crawls it again."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from indexer.admin import crawls, removals, site_health
from indexer.admin.site_health import SiteSummary, site_url
from indexer.admin.site_starts import Start, lies_in, starts_of
from indexer.admin.wording import counted
from indexer.config.settings import Settings
from indexer.engines.protocol import Index
from indexer.errors import InputError
from indexer.jobs.overview import statuses
from indexer.jobs.queue import enqueue, find_job, recent_jobs
from indexer.store.database import Store
from indexer.store.removals import Removal
from indexer.urls.subtrees import host_of, typed_page
from webui.admin.data_folder import settings, store
from webui.admin.forms import done, paged
from webui.admin.gate import open_to_owners
from webui.admin.ownership import (
    own_arguments,
    own_holds,
    own_sites,
    owns,
    owns_crawl,
    owns_job,
    owns_removal,
    require_own,
)
from webui.auth.auditing import describe
from webui.services import services

blueprint = Blueprint("sites", __name__)
blueprint.add_app_template_global(owns)

_LATEST = 10


def _sources() -> tuple[Store, Index, Settings]:
    """With the last valid settings, so that a mistake in scavo.toml leaves these pages open."""
    searcher = services().searcher
    return store(), searcher.index(), searcher.settings()


def known_sites() -> list[str]:
    """The addresses of the caller's sites."""
    return list(filter(owns, site_health.known_sites(*_sources(), own_sites() or ())))


def _summaries(urls: list[str]) -> list[SiteSummary]:
    return site_health.summaries(*_sources(), urls)


def _starts(urls: list[str]) -> dict[str, list[Start]]:
    return starts_of(*_sources(), urls)


def own_removals() -> list[Removal]:
    return list(filter(owns_removal, removals.removals(store(), None)))


@blueprint.get("/sites")
@open_to_owners
def show() -> str:
    urls, pager = paged(known_sites())
    return render_template(
        "admin/sites.html",
        sites=_summaries(urls),
        starts=_starts(urls),
        pager=pager,
        given=own_sites(),
        removals=own_removals()[:_LATEST],
        exclusions=list(filter(owns, removals.exclusions(store()))),
    )


def watch_job(task: str, arguments: dict[str, str]) -> ResponseReturnValue:
    job = find_job(store(), enqueue(store(), task, arguments))
    describe(f"Queued job {job.id}: {job.title}.", job.start)
    return redirect(url_for("admin.jobs.watch", key=job.id), 303)


@blueprint.post("/sites")
@open_to_owners
def add() -> ResponseReturnValue:
    limits = {name: request.form.get(name) for name in ("depth", "max_pages")}
    explore = "1" if request.form.get("explore") else None
    return watch_job("site", own_arguments("site", request.form["url"], explore=explore, **limits))


def asked_site() -> str:
    """The site or folder that the request names, which must be the caller's."""
    typed = request.values.get("url", "")
    require_own(typed)
    if "*" in typed:
        raise InputError("A site's address has no * in it.")
    return site_url(typed)


@blueprint.get("/site")
@open_to_owners
def site() -> ResponseReturnValue:
    if not request.args.get("url"):
        return redirect(url_for("admin.sites.show"))
    url = asked_site()

    def is_inside(address: str) -> bool:
        return bool(address) and lies_in(typed_page(address), url)

    def concerns(spider: str, start: str) -> bool:
        return owns_crawl(spider, start) and "://" in start and site_health.overlaps(start, url)

    jobs = recent_jobs(store(), 0, lambda job: owns_job(job) and is_inside(job.start))
    return render_template(
        "admin/site.html",
        site=_summaries([url])[0],
        starts=_starts([url]).get(url, []),
        troubles=site_health.troubles(store(), url),
        jobs=statuses(store(), jobs),
        holds=[hold for hold in own_holds() if any(map(is_inside, crawls.held_urls(store(), hold.id)))],
        crawls=crawls.crawls(store(), 5, wanted=concerns),
        removals=[removal for removal in own_removals() if is_inside(removal.url)][:_LATEST],
        exclusions=[each for each in removals.exclusions(store()) if owns(each) and is_inside(each)],
    )


def queue_recrawl(url: str, afresh: bool = False) -> list[int]:
    """Queues a crawl from each of the site's starts, with the limits that it had. Returns the jobs' ids."""
    if url.startswith("file:"):
        raise InputError("Local files are read again by `scavo folder`.")
    starts = starts_of(store(), services().searcher.index(), settings(), [url])
    return _queue(starts[url], afresh)


def queue_crawl_around(branch: str) -> list[int]:
    """Queues the crawls that lead into a branch: those from the closest start above it, among the caller's."""
    around = [url for url in known_sites() if lies_in(branch, url) and host_of(url)]
    starts = [
        start
        for found in _starts(around).values()
        for start in found
        if site_health.overlaps(start.url, branch)
    ]
    return _queue(sorted(starts, key=lambda start: len(start.path))[-1:], afresh=True)


def _queue(starts: list[Start], afresh: bool) -> list[int]:
    arguments = [own_arguments("site", start.url, **start.options) for start in starts]
    return [enqueue(store(), "site", each, afresh) for each in arguments]


@blueprint.post("/site/recrawl")
@open_to_owners
def recrawl() -> ResponseReturnValue:
    url = asked_site()
    keys = queue_recrawl(url)
    describe(f"Asked for a recrawl of {url}", url)
    if len(keys) == 1:
        return redirect(url_for("admin.jobs.watch", key=keys[0]), 303)
    return done(
        f"{counted(len(keys), 'crawl')} are queued, one for each start.", url_for("admin.sites.site", url=url)
    )
