"""The page of the log of who changed what."""

from flask import Blueprint, render_template, request

from indexer.admin import audit
from webui.admin.data_folder import store

_PER_PAGE = 100

blueprint = Blueprint("audit", __name__)


@blueprint.get("/audit")
def show() -> str:
    page = min(max(request.args.get("page", 1, int), 1), 10_000)
    wanted = {name: value for name in ("who", "text") if (value := request.args.get(name, "").strip())}
    found = audit.entries(store(), _PER_PAGE + 1, (page - 1) * _PER_PAGE, **wanted)
    return render_template(
        "admin/audit.html",
        entries=found[:_PER_PAGE],
        has_more=len(found) > _PER_PAGE,
        page=page,
        wanted=wanted,
    )
