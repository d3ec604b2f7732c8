"""Closes everything under /admin to other sites, and to all but admins unless a view says otherwise.

    @blueprint.post("/tree")
    @open_to_owners
    def act() -> ResponseReturnValue:
        require_own(request.form["url"])

The gate checks only the role. A view that is open to owners must itself show and change only their sites, with
`webui.admin.ownership`. It must also be in the table of tests/webui/test_roles.py. A template asks
`may_open("admin.jobs.show")` before it draws a link or a form.
"""

from collections.abc import Callable, Collection
from typing import TypeVar

from flask import abort, current_app, redirect, request, url_for
from flask_wtf.csrf import validate_csrf
from werkzeug.wrappers import Response
from wtforms import ValidationError  # type: ignore[import-untyped]

from indexer.admin.callers import Proof, Role
from webui.auth.access import is_from_elsewhere, is_in_admin
from webui.auth.callers import caller, only_reads

View = TypeVar("View", bound=Callable[..., object])


def _opened(view: View, roles: Collection[Role]) -> View:
    view.roles = roles  # type: ignore[attr-defined]
    return view


def open_to_owners(view: View) -> View:
    """Opens a view to the owners of sites, as well as to admins."""
    return _opened(view, (Role.ADMIN, Role.OWNER))


def open_to_accounts(view: View) -> View:
    """Opens a view to readers too."""
    return _opened(view, (Role.ADMIN, Role.OWNER, Role.READER))


def open_to_all(view: View) -> View:
    """Opens a view to those who are not signed in."""
    return _opened(view, (Role.ADMIN, Role.OWNER, Role.READER, Role.VISITOR))


def may_open(endpoint: str | None) -> bool:
    """Whether the caller's role may open this view of the admin."""
    who = caller()
    role = Role.VISITOR if who.proof is Proof.LINK else who.role  # such a reader has no account
    return role in getattr(current_app.view_functions.get(endpoint or ""), "roles", (Role.ADMIN,))


def first_page() -> str:
    """Where the caller starts."""
    return url_for("admin.dashboard.show" if caller().may_write else "search_page.search")


def guard() -> Response | None:
    if not is_in_admin(request.path):
        return None
    # Another site may link here, as a mail does; it may not fetch, frame or post.
    if is_from_elsewhere() and not (only_reads() and request.headers.get("Sec-Fetch-Dest") == "document"):
        abort(403, "The admin takes no requests from other sites.")
    if not may_open(request.endpoint):
        return _turn_away()
    if not only_reads():
        try:
            validate_csrf(request.form.get("csrf_token"))
        except ValidationError:
            abort(
                403, "This form is out of date, or came from another site. Go back, reload it and try again."
            )
    return None


def _turn_away() -> Response:
    who = caller()
    if who.proof is Proof.TOKEN:
        abort(403, "A token is for the API. It does not open the admin.")
    if who.may_write or (who.role is Role.READER and who.proof in (Proof.PASSWORD, Proof.PROVIDER)):
        if request.routing_exception:
            raise request.routing_exception
        abort(403, f"You are signed in as {who.name}, and this page is not for {who.role}s.")
    here = request.script_root + request.full_path.removesuffix("?") if only_reads() else None
    return redirect(url_for("admin.sign_in.form", next=here), 303)
