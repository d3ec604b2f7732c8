"""Logs every successful request that changes something through the admin or the API, so that no view can forget.

A view need do nothing. The entry's words are those given to `describe`, else the message of the admin's `done`,
else the method and the path. No other part of a form or a body is logged, so none of its secrets are.
"""

from flask import Blueprint, Response, request

from indexer.admin import audit
from indexer.admin.audit import Via
from indexer.admin.callers import Proof, Role
from webui.auth.access import is_in_admin
from webui.auth.callers import caller, only_reads
from webui.services import services

_KEY = "scavo.change"

blueprint = Blueprint("auditing", __name__)


def describe(what: str, url: str = "") -> None:
    """Says in a plain sentence what this request changes. The first description holds.

    `url` is the page or site that it is about; the default is the request's field or parameter `url`. A request
    that is described is logged on any path and by any method, unless it fails.
    """
    request.environ.setdefault(_KEY, (what, url))


def changes_nothing() -> None:
    """Keeps a POST out of the log: a preview, say."""
    request.environ[_KEY] = None


@blueprint.after_app_request
def _log_change(response: Response) -> Response:
    if response.status_code < 400 and (change := request.environ.get(_KEY, _undescribed())):
        what, url = change
        who = caller()
        name = f"token {who.name}" if who.proof is Proof.TOKEN else who.name or "anonymous"
        via = Via.ADMIN if is_in_admin(request.path) else Via.API
        audit.record(services().home, name, via, what, url or request.values.get("url", ""))
    return response


def _undescribed() -> tuple[str, str] | None:
    if only_reads() or not (is_in_admin(request.path) or request.path.startswith("/api/")):
        return None
    if caller().role is Role.VISITOR:  # they were only sent to sign in
        return None
    action = request.form.get("action", "") if is_in_admin(request.path) else ""
    return f"{request.method} {request.path} {action}", ""
