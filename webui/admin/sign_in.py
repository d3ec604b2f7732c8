"""Setting the password, signing in and signing out."""

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from indexer.admin import accounts
from indexer.admin.accounts import Grant, TooManyAttemptsError
from indexer.errors import InputError
from webui.admin.forms import done
from webui.auth.access import begin_session, end_session, is_admin, local_path
from webui.services import services

blueprint = Blueprint("sign_in", __name__)


def _onward() -> ResponseReturnValue:
    return redirect(local_path(request.args.get("next"), url_for("admin.dashboard.show")), 303)


@blueprint.get("/sign-in")
def form() -> ResponseReturnValue:
    if is_admin():
        return _onward()
    return render_template("admin/sign_in.html", has_password=accounts.has_password(services().home))


def _check_password(field: str) -> None:
    if not accounts.is_password(services().home, request.form.get(field, ""), request.remote_addr or ""):
        raise InputError("That is not the password.")


@blueprint.post("/sign-in")
def sign_in() -> ResponseReturnValue:
    try:
        _check_password("password")
    except InputError as error:
        g.problem = str(error)
        page = render_template("admin/sign_in.html", has_password=True)
        if isinstance(error, TooManyAttemptsError):
            return page, 429, {"Retry-After": str(accounts.ATTEMPT_SECONDS)}
        return page, 403
    begin_session(Grant.ADMIN)
    return _onward()


@blueprint.get("/setup")
def setup_form() -> str:
    if accounts.grant_of(services().home, request.args.get("token", "")) is not Grant.SETUP_LINK:
        abort(403, "This link is wrong, used, or over a day old. `scavo password` sets the password.")
    return render_template("admin/sign_in.html", is_setup=True)


def _set_password() -> None:
    if request.form.get("password") != request.form.get("again"):
        raise InputError("The two passwords differ.")
    accounts.set_password(services().home, request.form.get("password", ""))
    begin_session(Grant.ADMIN)


@blueprint.post("/setup")
def set_up() -> ResponseReturnValue:
    setup_form()
    try:
        _set_password()
    except InputError as error:
        g.problem = str(error)
        return setup_form(), 400
    return _onward()


@blueprint.post("/password")
def change_password() -> ResponseReturnValue:
    _check_password("current")
    _set_password()
    return done("The password is changed, and everyone else is signed out.")


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    end_session()
    return redirect(url_for("admin.sign_in.form"), 303)
