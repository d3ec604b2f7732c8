"""Maintenance, notices and the snippets for the operator's own pages."""

from pathlib import Path

from flask import Response, abort, render_template, request, send_file
from flask.typing import ResponseReturnValue

from indexer.admin.backup import backups, disk_use
from indexer.admin.checks import set_check, try_checks
from indexer.config.settings import load_settings
from webui.admin.data_folder import settings, store
from webui.admin.showing import done
from webui.admin.sites import watch_job
from webui.services import services

_TASKS: dict[str, tuple[str, dict[str, str]]] = {
    **{task: (task, {}) for task in ("rebuild", "compact", "backup", "notify")},
    "dry-run": ("notify", {"dry-run": "", "again": ""}),
}


def maintenance() -> str:
    home = services().home
    return render_template(
        "admin/maintenance.html", backups=backups(home), disk_use=disk_use(store(), settings())
    )


def start() -> ResponseReturnValue:
    return watch_job(*_TASKS.get(request.form["action"]) or abort(400))


def _backup(name: str) -> Path:
    return {backup.path.name: backup.path for backup in backups(services().home)}.get(name) or abort(404)


def download(name: str) -> Response:
    return send_file(_backup(name), as_attachment=True)


def use_backup(name: str) -> ResponseReturnValue:
    if request.form["action"] == "restore":
        return watch_job("restore", {"file": str(_backup(name))})
    if request.form["action"] != "delete":
        abort(400)
    _backup(name).unlink()
    return done(f"{name} is deleted.")


def notices() -> str:
    home, searcher = services().home, services().searcher
    return render_template("admin/notices.html", mail=load_settings(home).mail, verdicts=try_checks(searcher))


def check() -> ResponseReturnValue:
    form, is_new = request.form, "top" in request.form
    set_check(services().home, form["query"], form["url"], form.get("top", 0, int) if is_new else None)
    return done("The check is saved." if is_new else "The check is removed.")


def embed() -> str:
    return render_template("admin/embed.html", under=request.args.get("under", "").strip())
