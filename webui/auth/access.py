"""Which private pages the caller may see, and the beginning and end of a session."""

from flask import Blueprint, abort, redirect, request, session, url_for
from msgspec.structs import replace
from werkzeug.wrappers import Request as HTTPRequest
from werkzeug.wrappers import Response

from indexer.admin import accounts, external_sessions
from indexer.admin.accounts_file import FIRST_ADMIN, Grant
from indexer.admin.callers import Proof, Role
from indexer.model.filters import Access, under_label
from indexer.search.request import Request
from indexer.urls.subtrees import subtrees_of
from webui.auth.callers import bearer_token, caller, forget_caller
from webui.languages import read_languages
from webui.services import services, web_settings

EMBED_PREFIX = "/embed/"

blueprint = Blueprint("access", __name__)


@blueprint.app_template_global()
def is_admin() -> bool:
    return caller().is_admin


@blueprint.app_template_global()
def is_reader() -> bool:
    """Whether the browser is signed in to see private pages, and does not belong to an admin."""
    who = caller()
    return who.proof in (Proof.LINK, Proof.PASSWORD, Proof.PROVIDER) and bool(who.access) and not who.is_admin


@blueprint.app_template_global()
def offers_sign_in() -> bool:
    """Whether public pages link to the sign-in page."""
    return bool(web_settings().oidc.issuer) and caller().role is Role.VISITOR


def begin_session(grant: Grant, name: str = FIRST_ADMIN) -> None:
    end_session()
    session.permanent = True
    session["token"] = accounts.issue(services().home, grant, name)


def end_session() -> None:
    if "token" in session:
        accounts.revoke(services().home, session["token"])
    if "external" in session:
        external_sessions.end(services().home, session["external"])
    session.clear()
    forget_caller()


def has_identity_header(incoming: HTTPRequest = request) -> bool:
    """Whether the request has a token, or a header that names a user or groups, believed or not."""
    naming_headers = incoming.environ["scavo.settings"].naming_headers
    return bearer_token(incoming) is not None or any(header in incoming.headers for header in naming_headers)


def is_personal() -> bool:
    """Whether the answer may depend on who is asking."""
    return bool(session) or has_identity_header()


def visitor_access() -> Access:
    """Whether the visitor sees private pages: all, none, or those with one of some labels."""
    # Other origins may read these answers, and a proxy may name a user by their address. A session opens nothing
    # here either, so that the admin's preview shows what visitors see.
    if request.path.startswith(EMBED_PREFIX) and (request.origin or session):
        return False
    return caller().access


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
        asked = replace(asked, category=tuple(map(under_label, places)) or ("under",))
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
    """The link that `serve --sign-in` prints opens private pages, and not the admin. Others get the form."""
    if "token" not in request.args:
        target = local_path(request.args.get("next"), url_for("search_page.search"))
        return redirect(url_for("admin.sign_in.form", next=target))
    held = accounts.granted(services().home, request.args["token"])
    if not held or held.grant is not Grant.READER_LINK:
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
