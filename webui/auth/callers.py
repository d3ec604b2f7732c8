"""Finds out who is asking: from a bearer token, a session, or the trusted proxy's headers.

A wrong token is refused with 401 before any view runs. In templates the caller is `who()`, since Jinja has a
`caller` of its own. `webui.admin.gate` says how to open a route of the admin to owners.
"""

import logging
from functools import partial

from flask import Blueprint, Response, abort, after_this_request, request, session
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized
from werkzeug.wrappers import Request as HTTPRequest

from indexer.admin import accounts, accounts_file, external_sessions, tokens
from indexer.admin.accounts_file import Grant
from indexer.admin.callers import Caller, Proof, Role
from indexer.admin.rights import account_caller, external_caller
from indexer.config.home import Home
from indexer.errors import ScavoError
from webui.services import PROBLEM, services, web_settings

_KEY = "scavo.caller"
_ANONYMOUS = Caller()

blueprint = Blueprint("callers", __name__)
logger = logging.getLogger(__name__)


@blueprint.app_template_global("who")
def caller() -> Caller:
    """Who sent this request. It is never None: an anonymous visitor has the role VISITOR and no sites."""
    environ = request.environ
    if _KEY not in environ:
        environ[_KEY] = _ANONYMOUS  # for the error's page, should finding out fail
        if PROBLEM not in environ:
            environ[_KEY] = _identify()
    found: Caller = environ[_KEY]
    return found


def require_token() -> Caller:
    """The caller, if it has a token of either scope. Otherwise the answer is 401."""
    if caller().proof is not Proof.TOKEN:
        raise Unauthorized(
            "This needs a token, sent as `Authorization: Bearer TOKEN`. `scavo token add` makes one.",
            www_authenticate=WWWAuthenticate("bearer"),
        )
    return caller()


def require_writer() -> Caller:
    """The caller, if it has a write token. Otherwise the answer is 401, or 403 for a read token."""
    if not require_token().may_write:
        abort(403, "This token can only read. Make one with the scope write.")
    return caller()


def forget_caller() -> None:
    """Call it when the session has changed."""
    request.environ.pop(_KEY, None)


def only_reads() -> bool:
    return request.method in ("GET", "HEAD", "OPTIONS")


def bearer_token(incoming: HTTPRequest = request) -> str | None:
    """What follows `Authorization: Bearer`. Other schemes are for a proxy in front of us."""
    scheme, _, token = incoming.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    return str(token.strip()) if scheme.lower() == "bearer" else None


def _own_token() -> str | None:
    """The bearer token, unless it is one that a proxy which names the user passes on from its provider."""
    token = bearer_token()
    is_proxys = token and not token.startswith(tokens.PREFIX) and _named_by_proxy(web_settings().user_header)
    return None if is_proxys else token


@blueprint.before_app_request
def _check_token() -> None:
    if (token := _own_token()) is None or request.path.startswith("/static/"):
        return
    if caller().proof is not Proof.TOKEN:
        raise Unauthorized(
            "This token is wrong, or has been revoked.",
            www_authenticate=WWWAuthenticate("bearer", {"error": "invalid_token"}),
        )
    if tokens.is_use_due(home := services().home, token):

        @after_this_request
        def afterwards(response: Response) -> Response:
            response.call_on_close(partial(_note_use, home, token))
            return response


def _note_use(home: Home, token: str) -> None:
    try:
        tokens.note_use(home, token)
    except ScavoError as error:
        logger.warning("A token's use was not noted. %s", error)


def _identify() -> Caller:
    if (token := _own_token()) is not None:
        return tokens.token_caller(services().home, web_settings(), token) or _ANONYMOUS
    # The API has no CSRF tokens, so what a browser sends by itself must not count for a change.
    if not only_reads() and request.path.startswith("/api/"):
        return _ANONYMOUS
    signed_in = _from_session()
    if signed_in and signed_in.proof is not Proof.LINK:
        return signed_in
    named = _from_proxy()
    if named and (named.may_write or not signed_in):
        return named
    return signed_in or _ANONYMOUS


def _from_session() -> Caller | None:
    if not session:
        return None
    home = services().home
    if "external" in session:
        return external_sessions.caller_of(home, web_settings(), session["external"])
    held = accounts.granted(home, session["token"]) if "token" in session else None
    if held and held.grant is Grant.READER:
        return Caller("", Role.READER, None, Proof.LINK)
    if (
        held
        and held.grant is Grant.ACCOUNT
        and (account := accounts_file.read(home).people.get(held.account))
    ):
        return account_caller(held.account, account)
    return None


def _from_proxy() -> Caller | None:
    settings = web_settings()
    user = _named_by_proxy(settings.user_header)
    groups = {group.strip() for group in _named_by_proxy(settings.groups_header).split(",")} - {""}
    if not (user or groups):
        return None
    return external_caller(accounts_file.read(services().home), settings, user, groups, Proof.PROXY)


def _named_by_proxy(header: str) -> str:
    if not (header and request.environ["scavo.trusted"]):
        return ""
    return request.headers.get(header, "").encode("latin-1", "replace").decode(errors="replace").strip()
