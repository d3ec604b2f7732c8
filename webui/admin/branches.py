"""Browses a site as a tree, acts on a branch or a page, and takes that back."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from indexer.admin import removals
from indexer.admin.site_tree import branch_at, branches
from indexer.admin.wording import counted
from indexer.errors import InputError
from indexer.store.versions import REMOVED_DAYS
from indexer.urls.subtrees import subtrees_of, typed_page, typed_subtree
from webui.admin.data_folder import settings, store
from webui.admin.forms import PER_PAGE, Pager, done, paged
from webui.admin.gate import open_to_owners
from webui.admin.ownership import may_undo, own_arguments, owns, refuse, require_own
from webui.admin.sites import own_removals, queue_crawl_around, recrawl, watch_job
from webui.auth.auditing import describe
from webui.services import services

blueprint = Blueprint("branches", __name__)

_CRAWLS = {
    "refresh": ("refresh", {}),
    "reindex": ("site", {"depth": "0", "force": "1"}),
    "explore": ("site", {"depth": "3", "explore": "1"}),
}


@blueprint.get("/tree")
@open_to_owners
def tree() -> ResponseReturnValue:
    """Shows a branch or, if it has gone, the nearest above it that is left."""
    index, url = services().searcher.index(), request.args.get("url", "")
    if not url:
        return redirect(url_for("admin.sites.show"))
    require_own(url)
    place = typed_subtree(url)
    places = subtrees_of(url if "://" in url else f"https://{place}")
    trail = [branch for step in places if (branch := branch_at(index, step)) and owns(branch.url)]
    if not trail:
        return redirect(url_for("admin.sites.show"))
    page = max(1, request.args.get("page", 1, int))
    shown, count = branches(index, trail[-1].place, (page - 1) * PER_PAGE, PER_PAGE)
    return render_template(
        "admin/tree.html", trail=trail, here=trail[-1], branches=shown, pager=Pager.of(page, count)
    )


@blueprint.post("/tree")
@open_to_owners
def act() -> ResponseReturnValue:
    url, action = request.form["url"], request.form["action"]
    require_own(url)
    if action == "recrawl":
        return recrawl()
    if action in _CRAWLS:
        if url.startswith("file:"):
            raise InputError("Local files are read again by `scavo folder`.")
        task, options = _CRAWLS[action]
        return watch_job(task, own_arguments(task, url, **options))
    if action == "exclude":
        removal, verb = removals.exclude(store(), settings(), url), "Excluded"
    elif action in ("delete-branch", "delete-page"):
        removal, verb = (
            removals.remove(store(), settings(), url, subtree=action == "delete-branch"),
            "Deleted",
        )
    else:
        abort(400)
    count = removal.count if removal else 0
    return done(f"{verb} {counted(count, 'page')} at {url}", undo=removal.id if removal else None)


@blueprint.get("/removals")
@open_to_owners
def all_removals() -> str:
    shown, pager = paged(own_removals())
    return render_template("admin/removals.html", removals=shown, pager=pager, days=REMOVED_DAYS)


@blueprint.post("/removals/<id:key>/undo")
@open_to_owners
def undo(key: int) -> ResponseReturnValue:
    if not may_undo(key):
        refuse()
    removal, _ = removals.removal_with_urls(store(), key)
    news = removals.describe(removals.undo(store(), settings(), key))
    undone = "a removal" if removal.crawl_id is None else f"crawl {removal.crawl_id}"
    describe(f"Undid {undone}. {news}", removal.url)
    return done(news)


@blueprint.post("/exclusions/lift")
@open_to_owners
def lift() -> ResponseReturnValue:
    """Puts back the pages that were stored, and has a crawl find those that never were."""
    require_own(url := request.form["url"])
    count = removals.lift(store(), settings(), url)
    keys = queue_crawl_around(typed_page(url))
    rest = (
        f"Job {keys[0]} crawls the site for any others." if keys else "Any others come with the next crawl."
    )
    return done(f"{url} is allowed again. Pages put back: {count:,}. {rest}")
