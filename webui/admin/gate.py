"""Closes everything under /admin to anonymous visitors and to other sites."""

from flask import Blueprint, Response, abort, redirect, request, url_for
from werkzeug.wrappers import Response as BaseResponse

from webui.access import is_admin, is_from_elsewhere

_WAYS_IN = {f"admin.signing_in:{view}" for view in ("form", "sign_in", "setup_form", "set_up")}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def install(blueprint: Blueprint) -> None:
    # For the whole app, so that a route is closed by its path, whoever adds it.
    blueprint.before_app_request(_guard)
    blueprint.after_app_request(_protect)


def _is_ours() -> bool:
    return f"{request.path}/".startswith("/admin/")


def _guard() -> BaseResponse | None:
    if not _is_ours():
        return None
    only_reads = request.method in ("GET", "HEAD")
    # Another site may link here, as a mail does; it may not fetch, frame or post.
    if is_from_elsewhere() and not (only_reads and request.headers.get("Sec-Fetch-Dest") == "document"):
        abort(403, "The admin takes no requests from other sites.")
    if not is_admin() and request.endpoint not in _WAYS_IN:
        here = request.script_root + request.full_path.removesuffix("?") if only_reads else None
        return redirect(url_for("admin.signing_in:form", next=here), 303)
    if not only_reads:
        _check_token()
    return None


def _check_token() -> None:
    from flask_wtf.csrf import validate_csrf
    from wtforms import ValidationError  # type: ignore[import-untyped]

    try:
        validate_csrf(request.form.get("csrf_token"))
    except ValidationError:
        abort(403, "This form is out of date, or came from another site. Go back, reload it and try again.")


def _protect(response: Response) -> Response:
    if _is_ours():
        response.headers["Content-Security-Policy"] = _POLICY
        response.headers["Cache-Control"] = "private, no-store"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    return response
