"""The page where a visitor changes their preferences."""

from dataclasses import asdict
from urllib.parse import urlencode

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from indexer.errors import InputError
from indexer.urls.subtrees import typed_site
from webui.auth.access import is_from_elsewhere, local_path
from webui.preferences import COOKIE, MAX_SITES, preferences

_COOKIE_BYTES = 3500
"""Browsers drop a cookie of more than 4 kB without a word."""

blueprint = Blueprint("preferences", __name__)
blueprint.add_app_template_global(preferences)


@blueprint.get("/preferences")
def show() -> str:
    return render_template("preferences.html", back=local_path(request.args.get("next"), ""))


@blueprint.post("/preferences")
def change() -> Response:
    if is_from_elsewhere():
        abort(403)
    form = request.form
    chosen = preferences()
    chosen.language = form.get("language", chosen.language)
    chosen.theme = form.get("theme", chosen.theme)
    for action, sites in (("forget", []), ("hide", chosen.hidden), ("prefer", chosen.preferred)):
        if form.get(action, "").strip():
            site = typed_site(form[action])
            for listed in (chosen.hidden, chosen.preferred):
                listed[:] = [other for other in listed if other != site]
            sites.append(site)
    cookie = urlencode({name: value for name, value in asdict(chosen).items() if value}, doseq=True)
    if len(cookie) > _COOKIE_BYTES or len(chosen.hidden + chosen.preferred) > MAX_SITES:
        raise InputError("Your browser cannot remember more sites. Remove some in your preferences.")
    response = redirect(local_path(form.get("next"), url_for(".show")), 303)
    response.set_cookie(
        COOKIE,
        cookie,
        max_age=365 * 86400 if cookie else 0,
        path=request.script_root or "/",
        secure=request.is_secure,
        httponly=True,
        samesite="Lax",
    )
    return response
