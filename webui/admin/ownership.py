"""Decides which crawls, jobs, holds and removals are an owner's, and keeps the crawls that owners start in their sites.

An admin has them all. What is not the caller's is answered with 403, whether it exists or not.
"""

from collections.abc import Iterable
from typing import NoReturn

from flask import abort, request

from indexer.admin import crawls, removals
from indexer.errors import InputError
from indexer.jobs.queue import crawl_arguments, find_job
from indexer.store.history import Crawl, Hold
from indexer.store.jobs import SPIDERS, Job
from indexer.store.removals import Removal
from indexer.urls.identity import origin_of, typed_url
from indexer.urls.subtrees import subtrees_of, typed_page, typed_subtree
from webui.admin.data_folder import store
from webui.auth.callers import caller


def refuse() -> NoReturn:
    abort(403, "That is not in one of your sites.")


def owns(url: str) -> bool:
    """Local files are an admin's alone, and so is whatever has no address."""
    if caller().is_admin:
        return True
    return bool(url) and not url.strip().lower().startswith(("file:", "/")) and caller().may_change(url)


def require_own(url: str) -> None:
    if not owns(url):
        refuse()


def own_sites() -> list[str] | None:
    """The caller's sites and folders, without those that lie inside others; None for someone who has all."""
    if (given := caller().sites) is None:
        return None
    places = {typed_subtree(url): url for url in given if owns(url)}
    return [url for url in places.values() if places.keys().isdisjoint(subtrees_of(url)[:-1])]


def owns_crawl(spider: str, start: str) -> bool:
    if caller().is_admin:
        return True
    return spider in SPIDERS and owns(start) and owns(crawls.reach_of(spider, start))


def owns_job(job: Job) -> bool:
    return owns_crawl(job.task, job.start) if job.is_crawl else owns(job.start)


def owns_removal(removal: Removal) -> bool:
    if caller().is_admin or removal.crawl_id is None:
        return owns(removal.url)
    return owns(removal.url) and _is_own(crawls.crawl(store(), removal.crawl_id))


def _is_own(crawl: Crawl) -> bool:
    return owns_crawl(crawl.spider, crawl.start)


def own_holds() -> list[Hold]:
    """The holds all of whose pages are the caller's, whoever started the crawl."""
    return [
        hold
        for hold in crawls.holds(store())
        if caller().is_admin or all(map(owns, crawls.held_urls(store(), hold.id)))
    ]


def own_job(key: int) -> Job:
    try:
        job = find_job(store(), key)
    except InputError:
        if caller().is_admin:
            raise
        refuse()
    return job if owns_job(job) else refuse()


def own_crawl(key: int) -> Crawl:
    try:
        crawl = crawls.crawl(store(), key)
    except InputError:
        if caller().is_admin:
            raise
        refuse()
    return crawl if _is_own(crawl) else refuse()


def may_undo_crawl(crawl: Crawl) -> bool:
    """A crawl may have changed pages outside its site, as when its start had moved."""
    return caller().is_admin or (_is_own(crawl) and _owns_all(crawls.changed_urls(store(), crawl.id)))


def may_undo(removal_id: int) -> bool:
    if caller().is_admin:
        return True
    try:
        removal, urls = removals.removal_with_urls(store(), removal_id)
    except InputError:
        return False
    if removal.crawl_id is not None and not may_undo_crawl(crawls.crawl(store(), removal.crawl_id)):
        return False
    return owns(removal.url) and _owns_all(urls)


def _owns_all(urls: Iterable[str]) -> bool:
    """Removing a branch takes its pages with and without `www.`, so both count as the owner's here."""

    def twin(url: str) -> str:
        return url.replace("://www.", "://", 1) if "://www." in url else url.replace("://", "://www.", 1)

    return all(owns(url) or owns(twin(url)) for url in urls)


def own_start(task: str, typed: str) -> str:
    """Where the caller's crawl may start. To an owner of `/law/`, `/law` means that folder and not the one above."""
    url = typed_url(typed)
    require_own(typed)
    if owns_crawl(task, typed):
        return typed
    return typed.strip() + "/" if "?" not in url and owns_crawl(task, url + "/") else refuse()


def confinement() -> dict[str, str]:
    """The options that keep an owner's crawl from following its start's redirect out of their site."""
    return {} if caller().is_admin else {"stay": "1"}


def own_arguments(task: str, start: str, **options: str | None) -> dict[str, str]:
    """The arguments of a crawl that the caller may start."""
    return crawl_arguments(own_start(task, start), **options | confinement())


def own_site_of(url: str) -> str:
    """The caller's site or folder that holds one of their pages; for someone who has all sites, its host."""
    places = subtrees_of(page := typed_page(url))
    return next((site for site in own_sites() or () if typed_subtree(site) in places), origin_of(page) + "/")


def chosen_site() -> str:
    """The site or folder that the request names. With none: an owner's first, or "" for someone who has all."""
    if site := request.values.get("site", "").strip():
        require_own(site)
        return typed_page(site)
    own = own_sites()
    return "" if own is None else own[0] if own else refuse()
