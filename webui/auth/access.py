"""Who is asking, and which private pages they may see."""

from flask import Blueprint, abort, g, redirect, request, session, url_for
from msgspec.structs import replace
from werkzeug.wrappers import Request as HTTPRequest
from werkzeug.wrappers import Response

from indexer.admin import accounts
from indexer.admin.accounts import Grant
from indexer.model.filters import Access, under_label
from indexer.search.request import Request
from indexer.urls.subtrees import subtrees_of, typed_subtree
from webui.languages import read_languages
from webui.services import services, web_settings

blueprint = Blueprint("access", __name__)


def _grant() -> Grant | None:
    if "token" not in session:
        return None
    if "grant" not in g:
        g.grant = accounts.grant_of(services().home, session["token"])
    grant: Grant | None = g.grant
    return grant


@blueprint.app_template_global()
def is_admin() -> bool:
    return _grant() is Grant.ADMIN


@blueprint.app_template_global()
def is_reader() -> bool:
    """Whether the browser was signed in by a link."""
    return _grant() is Grant.READER


def begin_session(grant: Grant) -> None:
    end_session()
    session.permanent = True
    session["token"] = accounts.issue(services().home, grant)


def end_session() -> None:
    if "token" in session:
        accounts.revoke(services().home, session["token"])
    session.clear()


def has_identity_header(incoming: HTTPRequest = request) -> bool:
    """Whether the request has a header that names a user or groups, believed or not."""
    return any(header in incoming.headers for header in incoming.environ["scavo.settings"].naming_headers)


def is_personal() -> bool:
    """Whether the answer may depend on who is asking."""
    return bool(session) or has_identity_header()


def _named_by_proxy(header: str) -> str:
    if not (header and request.environ["scavo.trusted"]):
        return ""
    return request.headers.get(header, "").encode("latin-1", "replace").decode(errors="replace").strip()


def visitor_access() -> Access:
    """Whether the visitor sees private pages: all, none, or those with one of some labels."""
    if _grant() in (Grant.ADMIN, Grant.READER):
        return True
    if not (settings := web_settings()).access:
        return False
    user = _named_by_proxy(settings.user_header)
    groups = {group.strip() for group in _named_by_proxy(settings.groups_header).split(",")} - {""}
    rules = [
        rule
        for rule in settings.access
        if (user and {user, "*"} & set(rule.users)) or groups & set(rule.groups)
    ]
    if not all(rule.under for rule in rules):
        return True
    return tuple(sorted({under_label(typed_subtree(url)) for rule in rules for url in rule.under})) or False


def may_see(url: str) -> bool:
    """Whether the visitor sees this page if it is private."""
    access = visitor_access()
    return (
        access
        if isinstance(access, bool)
        else any(under_label(place) in access for place in subtrees_of(url))
    )


def search_request(parameters: dict[str, list[str]] | None = None) -> Request:
    """The search that the current HTTP request asks for, as far as its sender may see."""
    given = request.args.to_dict(flat=False) if parameters is None else parameters
    asked = Request.from_parameters(given, visitor_access())
    asked = replace(asked, languages=(*asked.languages, *read_languages()))
    if category := given.get("category", [""])[-1].strip():
        places = services().directory().places(category)
        # No page has the bare label, so a category with no sites finds nothing.
        asked = replace(asked, filters=(*asked.filters, tuple(map(under_label, places)) or ("under",)))
    return asked


def is_in_admin(path: str) -> bool:
    return f"{path}/".startswith("/admin/")


def is_from_elsewhere() -> bool:
    """Whether the browser says that a page of another origin made this request."""
    return request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")


def local_path(target: str | None, otherwise: str) -> str:
    """The target if it is a page of ours, so that no redirect leads to another site."""
    if not target or not target.isprintable() or target[1:2] in ("/", "\\"):
        return otherwise
    return target if target.startswith(request.script_root + "/") else otherwise


@blueprint.get("/sign-in")
def sign_in() -> Response:
    """The link that `serve --sign-in` prints. It opens private pages, and not the admin."""
    if accounts.grant_of(services().home, request.args.get("token", "")) is not Grant.READER_LINK:
        abort(
            403, "This sign-in link is wrong or over an hour old. `scavo serve --sign-in` prints a new one."
        )
    if not is_admin():
        begin_session(Grant.READER)
    return redirect(url_for("search_page.search"))


@blueprint.post("/sign-out")
def sign_out() -> Response:
    if is_from_elsewhere():
        abort(403)
    end_session()
    return redirect(url_for("search_page.search"), 303)
