"""Static files, of which those in the data folder take the place of ours, and what templates show text with."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from flask import Blueprint, Response, send_from_directory, url_for
from markupsafe import Markup, escape
from werkzeug.exceptions import NotFound
from werkzeug.local import LocalProxy

from indexer.search.results import Span
from indexer.urls.identity import folder_of
from indexer.urls.subtrees import host_of
from webui.services import has_custom_css, services, web_settings
from webui.templating import OURS

blueprint = Blueprint("appearance", __name__)
blueprint.add_app_template_filter(host_of, "host")
blueprint.add_app_template_filter(folder_of, "folder")
blueprint.add_app_template_global(web_settings)
blueprint.add_app_template_global(has_custom_css)
blueprint.add_app_template_global(LocalProxy(lambda: services().overrides().problems), "template_problems")


@blueprint.get("/static/<path:name>")
def static(name: str) -> Response:
    try:
        return send_from_directory(services().home.static_path, name)
    except NotFound:
        return send_from_directory(OURS / "static", name, max_age=600)


@blueprint.app_template_global()
def asset(name: str) -> str:
    return url_for("appearance.static", name=name)


@blueprint.app_template_filter()
def marked(text: str, spans: Sequence[Span]) -> Markup:
    html = Markup()
    done = 0
    for start, stop in spans:
        html += escape(text[done:start]) + Markup("<mark>{}</mark>").format(text[start:stop])
        done = stop
    return html + text[done:]


@blueprint.app_template_filter()
def coded(message: str) -> Markup:
    """Turns backticks into <code>. Messages put commands and settings between them."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))


@blueprint.app_template_filter()
def openable(url: str, absolute: bool = False) -> str:
    """The address to link to. A browser follows no `file:` link, so local files are opened through us."""
    if not url.startswith("file:"):
        return url
    file, _, fragment = url.partition("#")
    return url_for("files.file", url=file, _external=absolute) + (f"#{fragment}" if fragment else "")


@blueprint.app_template_filter()
def readable(url: str) -> str:
    return unquote(url.partition("://")[2] or url)
