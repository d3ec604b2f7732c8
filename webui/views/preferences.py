"""The page where a visitor changes their preferences, and the one about accessibility."""

from dataclasses import asdict
from urllib.parse import urlencode

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from indexer.errors import InputError
from indexer.urls.subtrees import typed_site, typed_subtree
from webui.auth.access import is_from_elsewhere, local_path
from webui.languages import translated
from webui.preferences import COOKIE, MAX_SITES, preferences

_COOKIE_BYTES = 3500
"""Browsers drop a cookie of more than 4 kB without a word."""

blueprint = Blueprint("preferences", __name__)
blueprint.add_app_template_global(preferences)


@blueprint.get("/preferences")
def show() -> str:
    return render_template("preferences.html", back=local_path(request.args.get("next"), ""), faults={})


@blueprint.get("/accessibility")
def accessibility() -> str:
    return render_template("accessibility.html")


@blueprint.post("/preferences")
def change() -> ResponseReturnValue:
    if is_from_elsewhere():
        abort(403)
    form = request.form
    chosen = preferences()
    chosen.language = form.get("language", chosen.language)
    chosen.theme = form.get("theme", chosen.theme)
    chosen.shortcut = form.get("shortcut", chosen.shortcut)
    for action, sites in (("forget", []), ("hide", chosen.hidden), ("prefer", chosen.preferred)):
        if form.get(action, "").strip():
            if fault := _fault(form[action]):
                back = local_path(form.get("back"), "")
                return render_template("preferences.html", back=back, faults={action: fault}), 400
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


def _fault(typed: str) -> str:
    """Why the text names no whole site, if it does not."""
    try:
        site = typed_site(typed)
        is_whole = typed_subtree(typed.strip().removeprefix("*").lstrip(".")).removesuffix(":80") == site
    except InputError:
        return translated("Type the address of a site, such as example.org.")
    if is_whole:
        return ""
    return translated("Only whole sites can be listed here, not folders. This one is %(site)s.") % {
        "site": site
    }
