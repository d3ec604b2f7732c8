"""Templates and static files. Those in the data folder's `templates` and `static` take the place of ours."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from flask import Blueprint, Flask, Response, send_from_directory, url_for
from jinja2 import ChoiceLoader, FileSystemLoader, PrefixLoader
from markupsafe import Markup, escape
from werkzeug.exceptions import NotFound

from indexer.config.home import Home
from indexer.search.results import Span
from indexer.urls.identity import folder_of
from indexer.urls.places import host_of
from webui.services import services, web_settings

OURS = Path(__file__).parent

blueprint = Blueprint("appearance", __name__)
blueprint.add_app_template_filter(host_of, "host")
blueprint.add_app_template_filter(folder_of, "folder")
blueprint.add_app_template_global(web_settings)


def install(app: Flask, home: Home) -> None:
    """An operator's template can extend the one that it replaces, as `scavo/NAME`."""
    ours = FileSystemLoader(OURS / "templates")
    theirs = FileSystemLoader(home.path / "templates", encoding="utf-8-sig")
    app.jinja_env.loader = ChoiceLoader([theirs, ours, PrefixLoader({"scavo": ours})])
    app.jinja_env.lstrip_blocks = True


@blueprint.get("/static/<path:name>")
def static(name: str) -> Response:
    try:
        return send_from_directory(services().home.path / "static", name)
    except NotFound:
        return send_from_directory(OURS / "static", name, max_age=600)


@blueprint.app_template_global()
def asset(name: str) -> str:
    return url_for("appearance.static", name=name)


@blueprint.app_template_global()
def has_custom_css() -> bool:
    return (services().home.path / "static" / "custom.css").exists()


@blueprint.app_template_filter()
def marked(text: str, spans: Sequence[Span]) -> Markup:
    html, done = Markup(), 0
    for start, stop in spans:
        html += escape(text[done:start]) + Markup("<mark>{}</mark>").format(text[start:stop])
        done = stop
    return html + text[done:]


@blueprint.app_template_filter()
def openable(url: str, absolute: bool = False) -> str:
    """A browser follows no `file:` link, so local files are opened through us."""
    if not url.startswith("file:"):
        return url
    file, _, fragment = url.partition("#")
    return url_for("files.file", url=file, _external=absolute) + (fragment and f"#{fragment}")


@blueprint.app_template_filter()
def readable(url: str) -> str:
    return unquote(url.partition("://")[2] or url)
