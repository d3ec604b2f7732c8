"""Maintenance and notices."""

from pathlib import Path

from flask import Blueprint, Response, abort, render_template, request, send_file
from flask.typing import ResponseReturnValue

from indexer.admin.backup import backups, disk_use
from indexer.admin.mail import mail_failure
from webui.admin.data_folder import settings, store
from webui.admin.forms import done
from webui.admin.sites import watch_job
from webui.services import services

blueprint = Blueprint("maintenance", __name__)

_TASKS: dict[str, tuple[str, dict[str, str]]] = {
    **{task: (task, {}) for task in ("rebuild", "compact", "backup", "notify")},
    "dry-run": ("notify", {"dry-run": "", "again": ""}),
}


@blueprint.get("/maintenance")
def show() -> str:
    return render_template(
        "admin/maintenance.html", backups=backups(services().home), disk_use=disk_use(store(), settings())
    )


@blueprint.post("/maintenance")
def start() -> ResponseReturnValue:
    return watch_job(*_TASKS.get(request.form["action"]) or abort(400))


def _backup(name: str) -> Path:
    return {backup.path.name: backup.path for backup in backups(services().home)}.get(name) or abort(404)


@blueprint.get("/backups/<name>")
def download(name: str) -> Response:
    return send_file(_backup(name), as_attachment=True)


@blueprint.post("/backups/<name>")
def use_backup(name: str) -> ResponseReturnValue:
    if request.form["action"] == "restore":
        return watch_job("restore", {"file": str(_backup(name))})
    if request.form["action"] != "delete":
        abort(400)
    _backup(name).unlink()
    return done(f"{name} is deleted.")


@blueprint.get("/notices")
def notices() -> str:
    return render_template("admin/notices.html", mail=settings().mail, failure=mail_failure(store()))
