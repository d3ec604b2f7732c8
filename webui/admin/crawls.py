"""Shows what crawls changed, undoes them, and decides on those that are held."""

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from indexer.admin import approval, crawls, removals
from indexer.errors import InputError
from indexer.store.history import Hold
from indexer.store.versions import OVERWRITTEN_DAYS
from webui.admin.data_folder import settings, store
from webui.admin.forms import PER_PAGE, Pager, done
from webui.admin.gate import open_to_owners
from webui.admin.ownership import may_undo, may_undo_crawl, own_crawl, own_holds, owns, owns_crawl, refuse
from webui.auth.auditing import describe
from webui.auth.callers import caller

blueprint = Blueprint("crawls", __name__)
blueprint.add_app_template_test(crawls.offers_undo, "undoable")
blueprint.add_app_template_global(owns_crawl)

_SHOWN = 100


@blueprint.get("/crawls")
@open_to_owners
def show() -> str:
    pager = Pager.of(request.args.get("page", 1, int), crawls.crawl_count(store(), owns_crawl))
    shown = crawls.crawls(store(), PER_PAGE, (pager.page - 1) * PER_PAGE, owns_crawl)
    return render_template("admin/crawls.html", crawls=shown, pager=pager, days=OVERWRITTEN_DAYS)


@blueprint.get("/crawls/<id:key>")
@open_to_owners
def crawl(key: int) -> str:
    found, kind = own_crawl(key), request.args.get("kind") or None
    changes = [change for change in crawls.changes(store(), key, _SHOWN, kind) if owns(change.url)]
    holds = [hold for hold in own_holds() if hold.crawl_id == key]
    return render_template(
        "admin/crawl.html", crawl=found, changes=changes, holds=holds, kind=kind, limit=_SHOWN
    )


@blueprint.post("/crawls/<id:key>/undo")
@open_to_owners
def undo(key: int) -> ResponseReturnValue:
    found = own_crawl(key)
    if crawls.is_at_work(found):
        raise InputError(f"Crawl {key} is {found.state}. Pause or cancel it first.")
    if not may_undo_crawl(found):
        raise InputError("This crawl also changed pages outside your sites, so only an admin can undo it.")
    undone = removals.undo_whole_crawl(store(), settings(), key)
    describe(f"Undid crawl {key}.", found.start)
    return done(f"The crawl is undone. {removals.describe(undone)}")


def _own_hold(key: int) -> Hold:
    for hold in own_holds():
        if hold.id == key:
            return hold
    if not caller().is_admin:
        refuse()
    raise InputError(f"Hold {key} is not waiting; it may have been decided already.")


@blueprint.get("/holds/<id:key>")
@open_to_owners
def hold(key: int) -> str:
    return render_template(
        "admin/hold.html", hold=_own_hold(key), pages=crawls.held_pages(store(), key, _SHOWN)
    )


@blueprint.post("/holds/<id:key>")
@open_to_owners
def decide(key: int) -> ResponseReturnValue:
    held, dashboard = _own_hold(key), url_for("admin.dashboard.show")
    if request.form["action"] == "approve":
        removal = approval.approve(store(), settings(), key)
        message = f"The changes to {held.site} are applied."
        return done(message, dashboard, undo=removal if may_undo(removal) else None)
    if request.form["action"] != "drop":
        abort(400)
    approval.drop(store(), key)
    return done(f"The changes to {held.site} are dropped; the pages stay as they were.", dashboard)
