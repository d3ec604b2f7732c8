"""Closes everything under /admin to anonymous visitors and to other sites."""

from flask import abort, redirect, request, url_for
from flask_wtf.csrf import validate_csrf
from werkzeug.wrappers import Response
from wtforms import ValidationError  # type: ignore[import-untyped]

from webui.auth.access import is_admin, is_from_elsewhere, is_in_admin

_PUBLIC_ENDPOINTS = {f"admin.sign_in.{view}" for view in ("form", "sign_in", "setup_form", "set_up")}


def require_admin() -> Response | None:
    if not is_in_admin(request.path):
        return None
    only_reads = request.method in ("GET", "HEAD")
    # Another site may link here, as a mail does; it may not fetch, frame or post.
    if is_from_elsewhere() and not (only_reads and request.headers.get("Sec-Fetch-Dest") == "document"):
        abort(403, "The admin takes no requests from other sites.")
    if not is_admin() and request.endpoint not in _PUBLIC_ENDPOINTS:
        here = request.script_root + request.full_path.removesuffix("?") if only_reads else None
        return redirect(url_for("admin.sign_in.form", next=here), 303)
    if not only_reads:
        try:
            validate_csrf(request.form.get("csrf_token"))
        except ValidationError:
            abort(
                403, "This form is out of date, or came from another site. Go back, reload it and try again."
            )
    return None
