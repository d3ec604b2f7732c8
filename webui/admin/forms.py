"""Answers the admin's forms, with a message or with the form's mistake, and gives templates their helpers."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, Self, TypeVar
from urllib.parse import unquote, urlsplit

from flask import Blueprint, current_app, flash, g, redirect, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf
from werkzeug.exceptions import Forbidden, HTTPException
from werkzeug.urls import iri_to_uri
from werkzeug.wrappers import Response

from indexer import operator_files
from indexer.admin.callers import Role
from indexer.admin.wording import counted, local_time
from indexer.cluster import mirror
from indexer.config.no_effect import settings_without_effect
from indexer.errors import InputError, ScavoError, UnavailableError
from webui.admin.gate import first_page, may_open
from webui.auth.access import is_admin, is_in_admin, local_path
from webui.auth.auditing import describe
from webui.auth.callers import caller
from webui.http.errors import http_error, refusal
from webui.services import services

T = TypeVar("T")

PER_PAGE = 50


def install(blueprint: Blueprint) -> None:
    blueprint.register_error_handler(ScavoError, _show_error)
    blueprint.register_error_handler(Forbidden, _show_refusal)
    blueprint.add_app_template_filter(ago)
    blueprint.add_app_template_filter(local_time)
    blueprint.add_app_template_global(generate_csrf, "csrf_token")
    blueprint.add_app_template_global(typed)
    blueprint.add_app_template_global(settings_problem)
    blueprint.add_app_template_global(idle_settings)
    blueprint.add_app_template_global(conflicts)


def _form_page() -> str:
    return local_path(request.form.get("back"), first_page())


def done(message: str, then: str | None = None, undo: int | None = None) -> Response:
    """Redirects to `then`, or back to the form, and shows the message there. `undo` is a removal's id.

    The message also goes into the log of changes, unless the view has called `describe`.
    """
    describe(message)
    flash(message[:400], str(undo or ""))  # it travels in the cookie
    return redirect(then or _form_page(), 303)


def _show_error(error: ScavoError) -> ResponseReturnValue:
    """Shows an error. A form comes back as it was filled in, with the reason above it."""
    # Only an admin is told of other errors, since they name paths and servers.
    if not (is_admin() or (isinstance(error, InputError) and caller().role is not Role.VISITOR)):
        return refusal(error)
    status = 400 if isinstance(error, InputError) else 503
    g.is_temporary = isinstance(error, UnavailableError)
    g.problem = str(error)
    if request.method == "POST":
        g.typed = request.form
        page = urlsplit(iri_to_uri(_form_page()))
        path = unquote(page.path, "latin-1").removeprefix(request.script_root)
        environ = request.environ | {"REQUEST_METHOD": "GET", "PATH_INFO": path, "QUERY_STRING": page.query}
        with current_app.request_context(environ), suppress(ScavoError, HTTPException):
            # The sender chooses `back`, and dispatching runs no gate.
            is_open = is_in_admin(request.path) and may_open(request.endpoint)
            if is_open and isinstance(shown := current_app.dispatch_request(), str):
                return shown, status
    return render_template("admin/layout.html"), status


@contextmanager
def showing_mistake() -> Iterator[None]:
    """For a page whose form is sent by GET: a mistake in it ends the block, and is shown above that form."""
    try:
        yield
    except InputError as error:
        g.problem = str(error)


def with_status(page: str) -> ResponseReturnValue:
    """Answers with a page that may show such a mistake."""
    return (page, 400) if "problem" in g and "typed" not in g else page


def _show_refusal(error: Forbidden) -> ResponseReturnValue:
    """Keeps someone who is signed in within the admin, where the navigation shows what they may open."""
    if not may_open("admin.sign_in.account"):
        return http_error(error)
    return render_template("admin/refused.html", message=error.description), 403


def typed(name: str, otherwise: object = "") -> object:
    """Returns what a refused form held in this field."""
    return g.typed.get(name, otherwise) if "typed" in g else otherwise


def settings_problem() -> str:
    """Returns the mistakes in the operator's files. Searching keeps the last valid ones, and would not show them."""
    return " ".join(operator_files.mistakes(services().home).values())


def idle_settings() -> list[str]:
    """Returns the settings that are accepted but do nothing."""
    return [] if settings_problem() else settings_without_effect(services().home)


def conflicts() -> list[str]:
    return mirror.conflicts(services().home)


class Pager(NamedTuple):
    page: int
    last: int

    @classmethod
    def of(cls, page: int, rows: int) -> Self:
        last = max(1, (rows - 1) // PER_PAGE + 1)
        return cls(min(max(1, page), last), last)


def paged(rows: Sequence[T]) -> tuple[list[T], Pager]:
    """The rows on the page that the request asks for."""
    pager = Pager.of(request.args.get("page", 1, int), len(rows))
    return list(rows[(pager.page - 1) * PER_PAGE :][:PER_PAGE]), pager


def ago(at: float) -> str:
    seconds = time.time() - at
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if count := int(abs(seconds) // length):
            span = counted(count, unit)
            return f"{span} ago" if seconds > 0 else f"in {span}"
    return "just now"
