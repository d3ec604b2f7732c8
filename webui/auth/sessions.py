"""The session cookie. Most visitors have none, and pay nothing for it."""

from flask import Blueprint, Flask, Request, Response, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface, SessionMixin
from itsdangerous import URLSafeTimedSerializer

from indexer.admin.accounts_file import cookie_secret
from indexer.errors import ScavoError
from webui.auth.access import has_identity_header
from webui.services import PROBLEM, services

COOKIE = "scavo-session"

blueprint = Blueprint("sessions", __name__)


@blueprint.before_app_request
def _raise_problem() -> None:
    """Raises an error from before Flask could draw a page for it. Static files pass: that page needs them."""
    if (problem := request.environ.get(PROBLEM)) and request.endpoint != "appearance.static":
        raise problem


class Sessions(SecureCookieSessionInterface):
    """The cookie follows the request: secure over https, and confined to our path prefix."""

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        if PROBLEM in request.environ or request.path.startswith("/static/"):
            return self.session_class()
        has_cookie = COOKIE in request.environ.get("HTTP_COOKIE", "")
        needs_session = has_cookie or request.path.startswith(("/admin", "/sign-in"))
        node = services(app).node
        try:
            if node and (needs_session or has_identity_header(request)):
                node.require_latest_files()
            return super().open_session(app, request) if needs_session else self.session_class()
        except ScavoError as error:
            request.environ[PROBLEM] = error
            return self.session_class()

    def save_session(self, app: Flask, session: SessionMixin, response: Response) -> None:
        if session.modified:
            super().save_session(app, session, response)

    def get_signing_serializer(self, app: Flask) -> URLSafeTimedSerializer | None:
        """Reads the secret late, since a node may start without it. It signs the forms' tokens too."""
        app.secret_key = cookie_secret(services(app).home)
        return super().get_signing_serializer(app)

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure

    def get_cookie_path(self, app: Flask) -> str:
        return request.script_root or "/"
