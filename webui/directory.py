"""The web directory, as visitors browse it."""

from flask import Blueprint, abort, render_template

from indexer.errors import InputError
from webui.services import services

blueprint = Blueprint("directory", __name__)


@blueprint.get("/directory")
@blueprint.get("/directory/<int:category>")
def browse(category: int = 0) -> str:
    try:
        trail = services().directory().trail(category)
    except InputError:
        abort(404)
    return render_template("directory.html", trail=trail, category=trail[-1])


@blueprint.app_template_global()
def has_directory() -> bool:
    return bool(services().directory().root.categories)
