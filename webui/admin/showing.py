"""What the admin's views share: going back to a page, with news or with the form's mistake."""

import time
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from flask import Blueprint, current_app, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from indexer.cluster import mirror
from indexer.config.settings import load_settings
from indexer.errors import InputError, ScavoError, UnavailableError
from webui.auth.access import is_admin, local_path
from webui.http.errors import refusal
from webui.services import services


def install(blueprint: Blueprint) -> None:
    blueprint.register_error_handler(ScavoError, _explain)
    blueprint.add_app_template_filter(ago)
    blueprint.add_app_template_filter(moment)
    blueprint.add_app_template_global(csrf_token)
    blueprint.add_app_template_global(typed)
    blueprint.add_app_template_global(settings_problem)
    blueprint.add_app_template_global(conflicts)


def _form_page() -> str:
    return local_path(request.form.get("back"), url_for("admin.dashboard:show"))


def done(news: str, then: str | None = None, undo: int | None = None) -> Response:
    """`undo` is a removal's id."""
    flash(news[:400], str(undo or ""))  # it travels in the cookie
    return redirect(then or _form_page(), 303)


def _explain(error: ScavoError) -> ResponseReturnValue:
    """A form comes back as it was filled in, with the reason above it."""
    if not is_admin():
        return refusal(error)
    status, g.is_passing = 400 if isinstance(error, InputError) else 503, isinstance(error, UnavailableError)
    g.problem = str(error)
    if request.method == "POST":
        g.typed, page = request.form, urlsplit(_form_page())
        path = unquote(page.path, "latin-1").removeprefix(request.script_root)
        environ = request.environ | {"REQUEST_METHOD": "GET", "PATH_INFO": path, "QUERY_STRING": page.query}
        with current_app.request_context(environ), suppress(ScavoError, HTTPException):
            if isinstance(shown := current_app.dispatch_request(), str):
                return shown, status
    return render_template("admin/layout.html"), status


def typed(name: str, otherwise: object = "") -> object:
    """What a refused form held in this field."""
    return g.typed.get(name, otherwise) if "typed" in g else otherwise


def settings_problem() -> str:
    """Searching carries on with the last sound settings, so nothing else would show a slip in the file."""
    try:
        load_settings(services().home)
    except ScavoError as error:
        return str(error)
    return ""


def conflicts() -> list[str]:
    return mirror.conflicts(services().home)


def csrf_token() -> str:
    from flask_wtf.csrf import generate_csrf

    return str(generate_csrf())


def moment(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def ago(at: float) -> str:
    seconds = time.time() - at
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if count := int(abs(seconds) // length):
            span = f"{count} {unit}{'s' * (count != 1)}"
            return f"{span} ago" if seconds > 0 else f"in {span}"
    return "just now"
