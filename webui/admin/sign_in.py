"""Signing in with a password, choosing one by a link, changing one's own, and signing out."""

from flask import (
    Blueprint,
    Response,
    abort,
    after_this_request,
    g,
    redirect,
    render_template,
    request,
    url_for,
)
from flask.typing import ResponseReturnValue

from indexer.admin import accounts, passwords
from indexer.admin.accounts_file import ATTEMPT_SECONDS, Grant, folded
from indexer.admin.callers import Proof
from indexer.admin.passwords import TooManyAttemptsError
from indexer.errors import InputError
from webui.admin.forms import done
from webui.admin.gate import first_page, open_to_accounts, open_to_all
from webui.auth.access import begin_session, end_session, local_path
from webui.auth.auditing import changes_nothing, describe
from webui.auth.callers import caller
from webui.services import services, web_settings

_BROWSER_COOKIE = "scavo-browser"
_BROWSER_SECONDS = 365 * 86400

blueprint = Blueprint("sign_in", __name__)


def onward(target: str | None) -> ResponseReturnValue:
    """Sends someone who has just signed in to the page that they wanted, or else to their first page."""
    wanted = local_path(target, first_page())
    is_closed = not caller().may_write and wanted.rstrip("/") == url_for("admin.dashboard.show").rstrip("/")
    return redirect(first_page() if is_closed else wanted, 303)


def sign_in_page() -> str:
    names = accounts.password_names(services().home)
    provider = web_settings().oidc
    return render_template(
        "admin/sign_in.html",
        has_passwords=bool(names),
        needs_name=len(names) > 1,
        provider=provider.issuer and provider.label,
    )


@blueprint.get("/sign-in")
@open_to_all
def form() -> ResponseReturnValue:
    who = caller()
    # Someone whom the proxy names cannot sign out, and may have a password for more.
    is_in = who.may_write and who.proof is not Proof.PROXY
    return onward(request.args.get("next")) if is_in else sign_in_page()


def _is_password(name: str, field: str) -> bool:
    password, browser = request.form.get(field, ""), request.cookies.get(_BROWSER_COOKIE, "")
    return passwords.is_password(services().home, name, password, request.remote_addr or "", browser)


def _begin(name: str) -> None:
    """Signs the browser in, and marks it as one that strangers' guesses do not shut out."""
    begin_session(Grant.ACCOUNT, name)
    mark = passwords.browser_mark(services().home, name)

    @after_this_request
    def remember(response: Response) -> Response:
        response.set_cookie(
            _BROWSER_COOKIE,
            mark,
            _BROWSER_SECONDS,
            path=f"{request.script_root}/admin",
            secure=request.is_secure,
            httponly=True,
            samesite="Strict",
        )
        return response


def _checked_name() -> str:
    """The name of the account that the form has the password of. The only account needs no name."""
    names = accounts.password_names(services().home)
    typed = folded(request.form.get("name", ""))
    if not typed and len(names) != 1:
        raise InputError("Type your name too. The first admin's name is `admin`.")
    if not _is_password(name := typed or names[0], "password"):
        raise InputError("That is not the name and the password." if typed else "That is not the password.")
    return name


@blueprint.post("/sign-in")
@open_to_all
def sign_in() -> ResponseReturnValue:
    changes_nothing()
    try:
        _begin(_checked_name())
    except InputError as error:
        g.problem, g.typed = str(error), request.form
        if isinstance(error, TooManyAttemptsError):
            return sign_in_page(), 429, {"Retry-After": str(ATTEMPT_SECONDS)}
        return sign_in_page(), 403
    return onward(request.args.get("next"))


@blueprint.get("/setup")
@open_to_all
def setup_form() -> str:
    """The page of an invitation, of a reset, and of the link that a new server prints."""
    if not (name := accounts.link_account(services().home, request.args.get("token", ""))):
        abort(
            403, "This link is wrong, used, or too old. Ask an admin for a new one, or run `scavo password`."
        )
    return render_template("admin/choose_password.html", name=name)


def _new_password() -> str:
    if request.form.get("password") != request.form.get("again"):
        raise InputError("The two passwords differ.")
    return request.form.get("password", "")


@blueprint.post("/setup")
@open_to_all
def set_up() -> ResponseReturnValue:
    setup_form()
    try:
        _begin(accounts.use_link(services().home, request.args["token"], _new_password()))
    except InputError as error:
        g.problem = str(error)
        return setup_form(), 400
    describe("Chose a password by a link.")
    return onward(None)


@blueprint.get("/account")
@open_to_accounts
def account() -> str:
    return render_template("admin/own_account.html")


@blueprint.post("/password")
@open_to_accounts
def change_password() -> ResponseReturnValue:
    who = caller()
    if who.proof is not Proof.PASSWORD:
        raise InputError("You use single sign-on, and have no password here.")
    if not _is_password(who.name, "current"):
        raise InputError("That is not the password.")
    _begin(accounts.set_password(services().home, _new_password(), who.name))
    describe("Changed their own password.")
    return done("The password is changed, and your other browsers are signed out.", url_for(".account"))


@blueprint.post("/sign-out")
@open_to_accounts
def sign_out() -> ResponseReturnValue:
    changes_nothing()
    end_session()
    return redirect(url_for("admin.sign_in.form"), 303)
