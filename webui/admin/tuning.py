"""Weights with a live preview, raised and lowered places, pinned results, synonyms and common words."""

from urllib.parse import parse_qsl, urlencode

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from indexer.admin import tuning
from indexer.admin.boosts import empty_places, set_boost
from indexer.admin.pin_states import pin_states
from indexer.admin.site_tree import indexed_among
from indexer.config.pins import MAX_TEXT, MAX_TITLE
from indexer.errors import InputError
from indexer.search.promotions import LINK_TYPE
from indexer.search.request import Request
from webui.admin.data_folder import settings
from webui.admin.forms import done, settings_problem
from webui.auth.auditing import describe
from webui.services import services

blueprint = Blueprint("tuning", __name__)

_COMPARED = 100
"""How far down the saved ranking a previewed hit is looked for."""
_SAVED_LISTS = (
    "Neither list was changed.",
    "The list is saved, and in use.",
    "Both lists are saved, and in use.",
)


def _typed_weights() -> dict[str, str]:
    return {name: value for name, value in request.values.items() if "." in name}


@blueprint.get("/weights")
def weights() -> ResponseReturnValue:
    """Shows the weights, and previews what the form's unsaved ones would do to a query."""
    searcher = services().searcher
    saved_settings = settings()
    query = request.args.get("q", "").strip()
    hits, ranks, private, problem = [], {}, set(), None
    try:
        trial = tuning.with_weights(saved_settings, _typed_weights())
        if query:
            asked = Request.from_parameters({"q": [query]}, private=True)
            hits = searcher.trial(asked, trial.ranking, trial.fuzzy).hits
            saved = searcher.search(replace(asked, per_page=_COMPARED)).hits
            ranks = {hit.url: rank for rank, hit in enumerate(saved, 1)}
            pages = [hit.url for hit in hits if hit.type != LINK_TYPE]
            private = set(pages) - indexed_among(searcher.index(), pages, private=False)
    except InputError as error:
        problem = str(error)
    g.setdefault("typed", request.args)
    factors = saved_settings.ranking.boosts
    return render_template(
        "admin/weights.html",
        weights=tuning.weights(saved_settings),
        query=query,
        hits=hits,
        ranks=ranks,
        private=private,
        problem=problem,
        before_reset=dict(parse_qsl(request.args.get("was", ""))),
        factors=factors,
        empty=empty_places(searcher.index(), saved_settings) if factors else [],
    )


@blueprint.post("/weights")
def save_weights() -> ResponseReturnValue:
    page = url_for("admin.tuning.weights", q=request.form.get("q") or None)
    if request.form.get("action") == "preview":  # without JavaScript
        trial = urlencode({"q": request.form.get("q", ""), **_typed_weights()})
        return redirect(f"{url_for('admin.tuning.weights')}?{trial}", 303)
    if request.form.get("action") == "reset":
        if before := tuning.reset_weights(services().home):  # the page then offers to undo it
            was = urlencode(before)
            return redirect(url_for("admin.tuning.weights", q=request.form.get("q") or None, was=was), 303)
        return done("The weights are at their defaults already.", page)
    tuning.set_weights(services().home, _typed_weights())
    return done("The weights are saved, and in use.", page)


@blueprint.post("/boosts")
def boost() -> ResponseReturnValue:
    set_boost(services().home, request.form["place"], request.form["factor"])
    describe(f"Set the factor of {request.form['place']} to {request.form['factor']}.")
    return done(
        "The change is saved, and in use.", url_for("admin.tuning.weights", q=request.form.get("q") or None)
    )


@blueprint.get("/words")
def words() -> str:
    pins = pin_states(settings(), services().searcher.index())
    lists = {kind: tuning.word_list_to_edit(services().home, kind) for kind in tuning.WORD_LISTS}
    return render_template(
        "admin/words.html",
        pins=pins,
        edited=next((each for each in pins if each.key == request.args.get("edit")), None),
        longest_title=MAX_TITLE,
        longest_text=MAX_TEXT,
        lists=lists,
        digests={kind: _digest(text) for kind, text in lists.items()},
    )


def _digest(word_list: str) -> str:
    """The same for a file, and for what a browser sends back of it."""
    return xxh3_64_hexdigest("\n".join(word_list.strip().splitlines()).encode())


@blueprint.post("/words")
def save_words() -> ResponseReturnValue:
    """Saves the lists that were edited. An untouched one may have been changed by someone else meanwhile."""
    form, home = request.form, services().home
    is_broken = bool(settings_problem())  # saving a list as it is shown mends its encoding
    edited = [
        kind
        for kind in tuning.WORD_LISTS
        if kind in form and (is_broken or _digest(form[kind]) != form.get(f"{kind}_was"))
    ]
    for kind in edited:
        tuning.set_word_list(home, kind, form[kind])
    return done(_SAVED_LISTS[len(edited)])


@blueprint.post("/pins")
def pin() -> ResponseReturnValue:
    form, home = request.form, services().home
    urls = form.get("urls", "").split()
    options = {name: form.get(name, "") for name in ("match", "since", "until", "title", "text")}
    if key := form.get("key"):
        tuning.edit_pin(home, key, form["query"], urls, **options)
    elif urls:
        tuning.set_pin(home, form["query"], urls, **options)
    else:
        raise InputError("A pin needs an address.")
    describe(f"Saved the pin for “{form['query']}”: {' '.join(urls)}")
    return done("The pin is saved, and in use.", url_for("admin.tuning.words"))


@blueprint.post("/pins/remove")
def remove_pin() -> ResponseReturnValue:
    tuning.remove_pin(services().home, request.form["key"])
    describe(f"Removed the pin for “{request.form.get('pin', '')}”.")
    return done("The pin is removed.", url_for("admin.tuning.words"))
