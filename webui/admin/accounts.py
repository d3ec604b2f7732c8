"""The pages on which an admin invites people, changes their roles, and removes them."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from indexer.admin import accounts
from indexer.admin.accounts_file import folded
from indexer.admin.callers import Proof
from indexer.admin.wording import revoked_in_words, role_in_words
from webui.admin.forms import done
from webui.auth.auditing import describe
from webui.auth.callers import caller
from webui.services import services, web_settings

blueprint = Blueprint("accounts", __name__)


@blueprint.get("/people")
def show() -> str:
    settings = web_settings()
    return render_template(
        "admin/people.html",
        accounts=accounts.all_accounts(services().home),
        rules=settings.access,
        has_single_sign_on=bool(settings.oidc.issuer or settings.user_header),
    )


@blueprint.get("/person")
def person() -> str:
    name = folded(request.args.get("name", ""))
    return render_template(
        "admin/person.html", name=name, account=accounts.find_account(services().home, name)
    )


def _role_and_sites() -> tuple[str, list[str]]:
    return request.form.get("role", ""), request.form.get("sites", "").split()


def _link_page(name: str, needed_no_name: bool = False) -> str:
    """Shows a new link in the answer itself. A redirect would have to carry it in the cookie."""
    link = request.root_url.rstrip("/") + accounts.password_link(services().home, name)
    return render_template("admin/new_link.html", name=name, link=link, needed_no_name=needed_no_name)


@blueprint.post("/people")
def add() -> ResponseReturnValue:
    home, (role, sites) = services().home, _role_and_sites()
    is_external = "sso" in request.form
    needed_no_name = caller().proof is Proof.PASSWORD and len(accounts.password_names(home)) == 1
    name = accounts.add_account(home, request.form.get("name", ""), role, sites, is_external)
    describe(f"Added {name} as {role_in_words(role, sites)}.")
    if is_external:
        return done(f"{name} can now sign in by single sign-on.", url_for(".show"))
    return _link_page(name, needed_no_name)


@blueprint.post("/person")
def change() -> ResponseReturnValue:
    name, (role, sites) = folded(request.form.get("name", "")), _role_and_sites()
    revoked = accounts.change_account(services().home, name, role, sites)
    is_self = name == caller().name
    message = f"{name} is now {role_in_words(role, sites)}.{revoked_in_words(revoked)}"
    return done(message, url_for("admin.sign_in.account" if is_self else ".show"))


@blueprint.post("/person/link")
def new_link() -> str:
    name = folded(request.form.get("name", ""))
    describe(f"Made a link that sets the password of {name}.")
    return _link_page(name)


@blueprint.post("/person/remove")
def remove() -> ResponseReturnValue:
    name = folded(request.form.get("name", ""))
    revoked = accounts.remove_account(services().home, name)
    return done(f"The account {name} is removed.{revoked_in_words(revoked)}", url_for(".show"))
