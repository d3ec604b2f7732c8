"""Weights with a live preview, pinned results, synonyms and common words."""

from urllib.parse import urlencode

from flask import g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from msgspec.structs import replace

from indexer.admin import tuning
from indexer.admin.site_tree import indexed_among
from indexer.config.settings import load_settings
from indexer.errors import InputError
from indexer.search.request import Request
from webui.admin.showing import done
from webui.services import services

_COMPARED = 100
"""How far down the saved ranking a previewed hit is looked for."""


def _typed_weights() -> dict[str, str]:
    return {name: value for name, value in request.values.items() if "." in name}


def weights() -> ResponseReturnValue:
    """The form sends its unsaved weights here, and gets back what they would do to a query."""
    home, searcher = services().home, services().searcher
    settings, query = load_settings(home), request.args.get("q", "").strip()
    hits, ranks, problem = [], {}, None
    try:
        trial = tuning.with_weights(settings, _typed_weights())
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
        weights=tuning.weights(settings),
        query=query,
        hits=hits,
        ranks=ranks,
        problem=problem,
    )


def save_weights() -> ResponseReturnValue:
    page = url_for("admin.tuning:weights", q=request.form.get("q") or None)
    if request.form.get("action") == "preview":  # without JavaScript
        trial = urlencode({"q": request.form.get("q", ""), **_typed_weights()})
        return redirect(f"{url_for('admin.tuning:weights')}?{trial}", 303)
    if request.form.get("action") == "reset":
        tuning.reset_weights(services().home)
        return done("The weights are back at their defaults.", page)
    tuning.set_weights(services().home, _typed_weights())
    return done("The weights are saved, and in use.", page)


def words() -> str:
    home, searcher = services().home, services().searcher
    pins = load_settings(home).pin
    indexed = indexed_among(searcher.index(), (url for pin in pins for url in pin.urls))
    lists = {kind: tuning.word_list(home, kind) for kind in tuning.WORD_LISTS}
    return render_template("admin/words.html", pins=pins, indexed=indexed, lists=lists)


def save_words() -> ResponseReturnValue:
    for kind in tuning.WORD_LISTS:
        if kind in request.form:
            tuning.set_word_list(services().home, kind, request.form[kind])
    return done("The list is saved, and in use.")


def pin() -> ResponseReturnValue:
    urls = request.form.get("urls", "").split()
    tuning.set_pin(services().home, request.form["query"], urls)
    return done("Pinned." if urls else "The pin is removed.")
