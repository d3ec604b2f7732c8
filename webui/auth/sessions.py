"""The session cookie. Most visitors have none, and pay nothing for it."""

from flask import Blueprint, Flask, Request, Response, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface, SessionMixin
from itsdangerous import URLSafeTimedSerializer

from indexer.admin.accounts import cookie_secret
from indexer.errors import ScavoError
from webui.auth.access import is_named
from webui.services import PROBLEM, services

COOKIE = "scavo-session"

blueprint = Blueprint("sessions", __name__)


@blueprint.before_app_request
def _raise_problem() -> None:
    """One that arose before Flask could have drawn an error page for it. That page needs its styles."""
    if (problem := request.environ.get(PROBLEM)) and request.endpoint != "appearance.static":
        raise problem


class Sessions(SecureCookieSessionInterface):
    """The cookie follows the request: secure over https, and confined to our path prefix."""

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        path, environ, node = request.path, request.environ, services(app).node
        if PROBLEM in environ or path.startswith("/static/"):
            return self.session_class()
        needs_one = COOKIE in environ.get("HTTP_COOKIE", "") or path.startswith(("/admin", "/sign-in"))
        try:
            if node and (needs_one or is_named(request)):
                node.require_latest_files()
            return super().open_session(app, request) if needs_one else self.session_class()
        except ScavoError as error:
            environ[PROBLEM] = error
            return self.session_class()

    def save_session(self, app: Flask, session: SessionMixin, response: Response) -> None:
        if session.modified:
            super().save_session(app, session, response)

    def get_signing_serializer(self, app: Flask) -> URLSafeTimedSerializer | None:
        """A node may start before it can know the secret. The forms' tokens are signed with it too."""
        app.secret_key = cookie_secret(services(app).home)
        return super().get_signing_serializer(app)

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure

    def get_cookie_path(self, app: Flask) -> str:
        return request.script_root or "/"
