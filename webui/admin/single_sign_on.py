"""Signing in with OpenID Connect. Authlib is imported at the first use, since most installations need none of it."""

from flask import Blueprint, abort, current_app, g, request, session, url_for
from flask.typing import ResponseReturnValue

from indexer.admin import external_sessions
from indexer.admin.callers import Role
from indexer.config.web import OidcSettings
from indexer.errors import UnavailableError
from webui.admin.gate import open_to_all
from webui.admin.sign_in import onward, sign_in_page
from webui.auth.access import end_session, local_path
from webui.services import services, web_settings

_MAX_NEXT = 1000
"""Characters. It travels in the cookie."""

blueprint = Blueprint("single_sign_on", __name__)


def _provider() -> OidcSettings:
    if not (settings := web_settings().oidc).issuer:
        abort(404, "Single sign-on is not set up.")
    return settings


def _failure(message: str, status: int, cause: Exception | None = None) -> ResponseReturnValue:
    """The cause only goes to the server's log, since anyone can put words into a provider's answer."""
    if cause:
        current_app.logger.error("Single sign-on failed. %s", ascii(str(cause)[:500])[1:-1])
    g.problem = message
    return sign_in_page(), status


@blueprint.errorhandler(UnavailableError)
def _unavailable(error: UnavailableError) -> ResponseReturnValue:
    return _failure("Single sign-on is unavailable at the moment. The server's log says why.", 503, error)


@blueprint.get("/oidc")
@open_to_all
def begin() -> ResponseReturnValue:
    settings = _provider()
    from webui.auth.provider import redirect_to

    target = local_path(request.args.get("next"), "")
    session["next"] = target if len(target) <= _MAX_NEXT else ""
    return redirect_to(settings, url_for(".finish", _external=True))


@blueprint.get("/oidc/callback")
@open_to_all
def finish() -> ResponseReturnValue:
    settings, home = _provider(), services().home
    from webui.auth.provider import RefusedError, signed_in_person

    try:
        person = signed_in_person(settings)
    except RefusedError as error:
        return _failure("Single sign-on did not work. Try again. The server's log has the cause.", 403, error)
    begun = external_sessions.begin(home, web_settings(), *person)
    rights = external_sessions.caller_of(home, web_settings(), begun)
    if not rights or rights.role is Role.VISITOR:
        return _failure(f"{person.name} has no access here. Ask an admin for it.", 403)
    target = session.get("next")
    end_session()
    session["external"] = begun
    return onward(target)
