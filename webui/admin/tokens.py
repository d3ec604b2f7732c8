"""The page of tokens. An owner makes, sees and revokes only those for their own sites."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from indexer.admin import tokens
from indexer.admin.accounts_file import folded
from indexer.admin.wording import sites_in_words
from webui.admin.forms import done
from webui.admin.gate import open_to_owners
from webui.auth.auditing import describe
from webui.auth.callers import caller
from webui.services import services, web_settings

blueprint = Blueprint("tokens", __name__)


@blueprint.get("/tokens")
@open_to_owners
def show() -> str:
    return render_template(
        "admin/tokens.html", tokens=tokens.list_tokens(services().home, web_settings(), caller())
    )


@blueprint.post("/tokens")
@open_to_owners
def add() -> str:
    """Shows the new token in the answer itself. A redirect would have to carry it in the cookie."""
    name, scope = request.form.get("name", ""), request.form.get("scope", "")
    sites = request.form.get("sites", "").split()
    secret = tokens.add_token(services().home, name, scope, sites, caller())
    describe(f"Made the {scope} token {folded(name)}, for {sites_in_words(sites or caller().sites)}.")
    return render_template("admin/new_token.html", name=folded(name), secret=secret)


@blueprint.post("/tokens/revoke")
@open_to_owners
def revoke() -> ResponseReturnValue:
    name = request.form.get("name", "")
    tokens.revoke_token(services().home, name, caller())
    return done(f"The token {folded(name)} is revoked.", url_for(".show"))
