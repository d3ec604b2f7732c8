"""Adding sites, browsing them as a tree, and acting on a branch or a page."""

from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from indexer.admin import removals
from indexer.admin.crawls import crawls
from indexer.admin.site_starts import starts_of
from indexer.admin.site_tree import branch_at, branches
from indexer.admin.wording import counted
from indexer.errors import InputError
from indexer.jobs.queue import crawl_arguments, enqueue
from indexer.urls.subtrees import host_of, subtrees_of, typed_subtree
from webui.admin.data_folder import settings, store
from webui.admin.forms import done
from webui.services import services

blueprint = Blueprint("sites", __name__)

_PER_PAGE = 50
_CRAWLS = {
    "refresh": ("refresh", {}),
    "reindex": ("site", {"depth": "0", "force": "1"}),
    "explore": ("site", {"depth": "3", "explore": "1"}),
}


def _listing(place: str | None) -> dict[str, Any]:
    page = max(1, request.args.get("page", 1, int))
    shown, count = branches(services().searcher.index(), place, (page - 1) * _PER_PAGE, _PER_PAGE)
    return {"branches": shown, "page": page, "last": (count - 1) // _PER_PAGE + 1}


@blueprint.get("/sites")
def show() -> str:
    listing = _listing(None)
    return render_template(
        "admin/sites.html",
        **listing,
        last_crawls={
            host_of(crawl.start): crawl for crawl in reversed(crawls(store(), 100)) if "://" in crawl.start
        },
        starts=starts_of(store(), services().searcher.index(), listing["branches"]),
        removals=removals.removals(store(), 10),
        exclusions=removals.exclusions(store()),
    )


def watch_job(task: str, arguments: dict[str, str]) -> ResponseReturnValue:
    return redirect(url_for("admin.jobs.watch", key=enqueue(store(), task, arguments)), 303)


@blueprint.post("/sites")
def add() -> ResponseReturnValue:
    options = {name: request.form.get(name) for name in ("depth", "max_pages", "explore")}
    return watch_job("site", crawl_arguments(request.form["url"], **options))


@blueprint.get("/tree")
def tree() -> ResponseReturnValue:
    """Shows a branch or, if it has gone, the nearest above it that is left."""
    index, url = services().searcher.index(), request.args.get("url", "")
    if not url:
        return redirect(url_for("admin.sites.show"))
    place = typed_subtree(url)
    places = subtrees_of(url if "://" in url else f"https://{place}")
    trail = [branch for step in places if (branch := branch_at(index, step))]
    if not trail:
        return redirect(url_for("admin.sites.show"))
    return render_template("admin/tree.html", trail=trail, here=trail[-1], **_listing(trail[-1].place))


@blueprint.post("/tree")
def act() -> ResponseReturnValue:
    url, action = request.form["url"], request.form["action"]
    if action in _CRAWLS:
        if url.startswith("file:"):
            raise InputError("Local files are read again by `scavo folder`.")
        task, options = _CRAWLS[action]
        return watch_job(task, crawl_arguments(url, **options))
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


@blueprint.post("/removals/<id:key>/undo")
def undo(key: int) -> ResponseReturnValue:
    return done(removals.describe(removals.undo(store(), settings(), key)))


@blueprint.post("/exclusions/lift")
def lift() -> ResponseReturnValue:
    removals.lift(store(), settings(), request.form["url"])
    return done("Crawls may enter that branch again.")
