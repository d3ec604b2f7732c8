"""What a visitor chooses for themselves. It lives in a cookie of their browser, and nowhere on the server."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field
from urllib.parse import parse_qs, urlencode

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from indexer.errors import InputError
from indexer.urls.subtrees import typed_site
from webui.auth.access import is_from_elsewhere, local_path

COOKIE = "scavo-preferences"
_COOKIE_BYTES = 3500
"""Browsers drop a cookie of more than 4 kB without a word."""
_MAX_SITES = 60

blueprint = Blueprint("preferences", __name__)


@dataclass
class Preferences:
    language: str = ""
    theme: str = ""
    hidden: list[str] = field(default_factory=list)
    preferred: list[str] = field(default_factory=list)


def _sites(typed: list[str]) -> list[str]:
    """The valid sites among these. A damaged cookie must not keep its owner from searching."""
    sites = []
    for site in typed[:_MAX_SITES]:
        with suppress(InputError):
            sites.append(typed_site(site))
    return sites


@blueprint.app_template_global()
def preferences() -> Preferences:
    if "preferences" not in g:
        kept = parse_qs(request.cookies.get(COOKIE, ""))
        g.preferences = Preferences(
            kept.get("language", [""])[0],
            kept.get("theme", [""])[0],
            _sites(kept.get("hidden", [])),
            _sites(kept.get("preferred", [])),
        )
    chosen: Preferences = g.preferences
    return chosen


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
    if len(cookie) > _COOKIE_BYTES or len(chosen.hidden + chosen.preferred) > _MAX_SITES:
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
