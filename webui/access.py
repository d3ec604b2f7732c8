"""Who may see private pages: whoever has followed a sign-in link that the server printed."""

import os
import secrets
from contextlib import suppress

from flask import Blueprint, Response, abort, redirect, request, url_for
from itsdangerous import BadSignature, TimestampSigner
from werkzeug.wrappers import Response as BaseResponse

from indexer.config.home import Home
from indexer.search.request import Request
from webui.services import services

blueprint = Blueprint("access", __name__)

_COOKIE = "scavo-access"
_LINK_SECONDS = 3600
_COOKIE_SECONDS = 30 * 86400


def _signer(home: Home, purpose: str) -> TimestampSigner:
    return TimestampSigner((home.path / "secret").read_bytes(), salt=purpose)


def sign_in_token(home: Home) -> str:
    home.create()
    with suppress(FileExistsError):
        descriptor = os.open(home.path / "secret", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with os.fdopen(descriptor, "w") as file:
            file.write(secrets.token_hex())
    return _signer(home, "link").sign("in").decode()


def _is_valid(token: str | None, purpose: str, seconds: int) -> bool:
    try:
        return bool(token and _signer(services().home, purpose).unsign(token, seconds))
    except (BadSignature, FileNotFoundError):
        return False


def sees_private() -> bool:
    return _is_valid(request.cookies.get(_COOKIE), "cookie", _COOKIE_SECONDS)


def search_request(**fixed: str) -> Request:
    """The search that the current HTTP request asks for, as far as its sender may see."""
    parameters = request.args.to_dict(flat=False) | {name: [value] for name, value in fixed.items()}
    return Request.from_parameters(parameters, private=sees_private())


@blueprint.get("/sign-in")
def sign_in() -> BaseResponse:
    if not _is_valid(request.args.get("token"), "link", _LINK_SECONDS):
        abort(
            403, "This sign-in link is wrong or over an hour old. `scavo serve --sign-in` prints a new one."
        )
    response = redirect(url_for("search_page.search"))
    cookie = _signer(services().home, "cookie").sign("in").decode()
    response.set_cookie(
        _COOKIE, cookie, _COOKIE_SECONDS, secure=request.is_secure, httponly=True, samesite="Lax"
    )
    return response


@blueprint.after_app_request
def _keep_out_of_caches(response: Response) -> Response:
    response.vary.add("Cookie")
    if _COOKIE in request.cookies:
        response.headers["Cache-Control"] = "private, no-store"
    return response
