"""Weights with a live preview, pinned results, synonyms and common words."""

from urllib.parse import urlencode

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from msgspec.structs import replace

from indexer.admin import tuning
from indexer.admin.site_tree import indexed_among
from indexer.errors import InputError
from indexer.search.request import Request
from webui.admin.data_folder import settings
from webui.admin.forms import done
from webui.services import services

blueprint = Blueprint("tuning", __name__)

_COMPARED = 100
"""How far down the saved ranking a previewed hit is looked for."""


def _typed_weights() -> dict[str, str]:
    return {name: value for name, value in request.values.items() if "." in name}


@blueprint.get("/weights")
def weights() -> ResponseReturnValue:
    """Shows the weights, and previews what the form's unsaved ones would do to a query."""
    searcher = services().searcher
    saved_settings = settings()
    query = request.args.get("q", "").strip()
    hits, ranks, problem = [], {}, None
    try:
        trial = tuning.with_weights(saved_settings, _typed_weights())
        if query:
            asked = Request.from_parameters({"q": [query]}, private=True)
            hits = searcher.trial(asked, trial.ranking, trial.fuzzy).hits
            saved = searcher.search(replace(asked, per_page=_COMPARED)).hits
            ranks = {hit.url: rank for rank, hit in enumerate(saved, 1)}
    except InputError as error:
        problem = str(error)
    g.setdefault("typed", request.args)
    return render_template(
        "admin/weights.html",
        weights=tuning.weights(saved_settings),
        query=query,
        hits=hits,
        ranks=ranks,
        problem=problem,
    )


@blueprint.post("/weights")
def save_weights() -> ResponseReturnValue:
    page = url_for("admin.tuning.weights", q=request.form.get("q") or None)
    if request.form.get("action") == "preview":  # without JavaScript
        trial = urlencode({"q": request.form.get("q", ""), **_typed_weights()})
        return redirect(f"{url_for('admin.tuning.weights')}?{trial}", 303)
    if request.form.get("action") == "reset":
        tuning.reset_weights(services().home)
        return done("The weights are back at their defaults.", page)
    tuning.set_weights(services().home, _typed_weights())
    return done("The weights are saved, and in use.", page)


@blueprint.get("/words")
def words() -> str:
    pins = settings().pin
    indexed = indexed_among(services().searcher.index(), (url for pin in pins for url in pin.urls))
    lists = {kind: tuning.word_list_to_edit(services().home, kind) for kind in tuning.WORD_LISTS}
    return render_template("admin/words.html", pins=pins, indexed=indexed, lists=lists)


@blueprint.post("/words")
def save_words() -> ResponseReturnValue:
    for kind in tuning.WORD_LISTS:
        if kind in request.form:
            tuning.set_word_list(services().home, kind, request.form[kind])
    return done("The list is saved, and in use.")


@blueprint.post("/pins")
def pin() -> ResponseReturnValue:
    urls = request.form.get("urls", "").split()
    tuning.set_pin(services().home, request.form["query"], urls)
    return done("Pinned." if urls else "The pin is removed.")
