"""Sends the scripts for the operator's own pages.

Each is one file with its styles and words inside, since a module or a style sheet from another origin would
need CORS, and more entries in that page's content security policy.
"""

import gzip
import re
from functools import cache

from flask import Blueprint, Response, abort, request
from msgspec import json

from webui.languages import NAMES, catalogue, is_right_to_left
from webui.services import web_settings
from webui.templating import OURS

_FILES = {
    "widget": ("embed/common.js", "combobox.js", "embed/box.js", "embed/box.css"),
    "dialog": (
        *("embed/common.js", "embed/theme.js", "embed/address.js", "embed/dialog.js"),
        *("embed/theme.css", "embed/dialog.css"),
    ),
    "results": (
        *("embed/common.js", "embed/theme.js", "embed/address.js", "combobox.js", "menus.js"),
        *("embed/results.js", "base.css", "panel.css", "search.css", "embed/theme.css", "embed/results.css"),
    ),
}

blueprint = Blueprint("embed_scripts", __name__)


@blueprint.get("/<name>.js")
def script(name: str) -> Response:
    if name not in _FILES:
        abort(404)
    is_packed = bool(request.accept_encodings["gzip"])
    response = Response(_script(name, web_settings().language, is_packed), mimetype="text/javascript")
    response.headers.update({"Cache-Control": "max-age=600", "Vary": "Accept-Encoding"})
    # For a page that loads it with `crossorigin`, or that isolates itself from other origins.
    response.headers.update(
        {"Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin"}
    )
    if is_packed:
        response.content_encoding = "gzip"
    return response


@cache
def _script(name: str, language: str, is_packed: bool) -> bytes:
    texts = {file: (OURS / "static" / file).read_text("utf-8") for file in _FILES[name]}
    code = "".join(text for file, text in texts.items() if file.endswith(".js"))
    code = re.sub(r"^ *(?://.*\n)?", "", code, flags=re.MULTILINE)  # indents, and lines of comment
    given = {
        "style": _for_shadow_tree("".join(text for file, text in texts.items() if file.endswith(".css"))),
        "words": {each: _words(each, code) for each in NAMES},
        "language": language,
        "rightToLeft": list(filter(is_right_to_left, NAMES)),
    }
    source = f"(given => {{\n{code}}})({json.encode(given).decode()});\n".encode()
    return gzip.compress(source, mtime=0) if is_packed else source


def _words(language: str, code: str) -> dict[str, str]:
    """The translations of those words that the script uses as `words.NAME`."""
    _ = catalogue(language).gettext
    words = {
        "search": _("Search"),
        "close": _("Close"),
        "choose": _("Choose"),
        "open": _("Open"),
        "start": _("Type to search."),
        "unavailable": _("Search is unavailable at the moment."),
        "retry": _("Try again"),
    }
    return {name: text for name, text in words.items() if f"words.{name}" in code}


def _for_shadow_tree(css: str) -> str:
    """Rewrites our styles for an element in another site's page, where a rem may have any size."""
    css = re.sub(r"/\*.*?\*/|@import .*?;", "", css, flags=re.DOTALL)
    css = re.sub(r"([\d.]+)rem\b", lambda size: f"{float(size[1]) * 16:g}px", css)
    css = css.replace(":root", ".root")
    return re.sub(r"\s*([{};])\s*", r"\1", css)
