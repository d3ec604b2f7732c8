"""Mends one query with a pin or a synonym. What an owner makes holds for their own site."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from indexer.admin import mends, tuning
from indexer.admin.pin_states import pin_key, pin_states
from indexer.admin.site_tree import indexed_among
from indexer.errors import InputError
from indexer.search.results import Results
from indexer.urls.subtrees import subtrees_of, typed_page, typed_subtree
from webui.admin.data_folder import settings
from webui.admin.forms import done, showing_mistake, with_status
from webui.admin.gate import open_to_owners
from webui.admin.ownership import chosen_site, refuse, require_own
from webui.admin.sites import known_sites
from webui.auth.auditing import changes_nothing, describe
from webui.auth.callers import caller
from webui.services import services

blueprint = Blueprint("mends", __name__)


@blueprint.get("/mend")
@open_to_owners
def show() -> ResponseReturnValue:
    """Shows what a query finds now, or what the `other` words do, and the pins and synonyms of the site."""
    site, searcher = chosen_site(), services().searcher
    query, other = (request.args.get(name, "").strip() for name in ("q", "other"))
    found: dict[str, Results] = {}
    with showing_mistake():
        found = {words: mends.results_on(searcher, words, site) for words in (query, other) if words}

    def is_listed(place: str) -> bool:
        return bool(place) and (not site or typed_subtree(site) in subtrees_of(typed_page(place)))

    page = render_template(
        "admin/mend.html",
        site=site,
        sites=known_sites(),
        query=query,
        other=other,
        found=found,
        pins=[each for each in pin_states(settings(), searcher.index()) if is_listed(each.pin.site)],
        synonyms=[each for each in settings().synonym if is_listed(each.site)],
    )
    return with_status(page)


def _site() -> str:
    """Only an admin changes what holds for all sites."""
    site = chosen_site()
    return site if site or caller().is_admin else refuse()


def _saved(message: str, site: str) -> ResponseReturnValue:
    describe(message, site)
    return done(message, url_for("admin.mends.show", q=request.form["q"], site=site or None))


@blueprint.post("/mend/pin")
@open_to_owners
def pin() -> ResponseReturnValue:
    site, query, url = _site(), request.form["q"], typed_page(request.form["url"].strip())
    require_own(url)
    if "why" in request.form:
        changes_nothing()
        return redirect(url_for("admin.reports.why", url=url, q=query), 303)
    if not indexed_among(services().searcher.index(), [url]):
        raise InputError(f"{url} is not searchable, so it cannot be pinned. “Why?” tells the reason.")
    mends.pin_page(services().home, query, url, site)
    return _saved(f"{url} is pinned for “{query}”.", site)


@blueprint.post("/mend/synonym")
@open_to_owners
def synonym() -> ResponseReturnValue:
    site, query, meaning = _site(), request.form["q"], request.form["meaning"]
    mends.add_synonym(services().home, query, meaning, site)
    return _saved(f"“{query}” now also finds “{meaning}”.", site)


@blueprint.post("/mend/pin/remove")
@open_to_owners
def remove_pin() -> ResponseReturnValue:
    key = request.form["key"]
    require_own(next((pin.site for pin in settings().pin if pin_key(pin) == key), ""))
    tuning.remove_pin(services().home, key)
    return done("The pin is removed.")


@blueprint.post("/mend/synonym/remove")
@open_to_owners
def remove_synonym() -> ResponseReturnValue:
    require_own(site := request.form["site"])
    mends.remove_synonym(services().home, site, request.form["words"])
    return done("The synonym is removed.")
