"""Lets browsers and proxies keep public answers, and tells them without a search whether one still holds.

An answer's tag is a digest of all that it depends on besides its URL. It is made of contents, never of a node's
own paths or times, so every node of a cluster gives the same one. It is taken before the search: an answer may
be newer than its tag, which costs one more search, but never older.
"""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import ParamSpec

from flask import Response, make_response, request
from flask.typing import ResponseReturnValue
from msgspec import json
from msgspec.structs import replace
from xxhash import xxh3_128, xxh3_128_hexdigest

import indexer
from indexer.admin.query_log import today
from indexer.config.home import Home
from indexer.config.reloading import Reloading, file_signature
from indexer.config.settings import load_settings, read_text
from indexer.config.store import StoreSettings
from webui.auth.access import is_personal
from webui.languages import language, read_languages
from webui.preferences import COOKIE as PREFERENCES
from webui.services import has_custom_css, services, web_settings
from webui.templating import OURS

P = ParamSpec("P")
View = Callable[P, ResponseReturnValue]

_SOURCES = (".py", ".html", ".xml", ".po")


def rules_digest(home: Home) -> Reloading[str]:
    files = [str(path) for path in (home.settings_file, home.synonyms_file, home.common_words_file)]
    program = _program()
    return Reloading(
        lambda: list(map(file_signature, files)), lambda: _digest(program, _rules(home)), program
    )


def _digest(*parts: object) -> str:
    return xxh3_128_hexdigest(json.encode(parts, order="deterministic"))


def _program() -> str:
    """A digest of the source. A version number would miss the changes between releases."""
    digest = xxh3_128()
    for package in (Path(indexer.__path__[0]), OURS):
        for path in sorted(path for path in package.rglob("*") if path.suffix in _SOURCES):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _rules(home: Home) -> object:
    settings = load_settings(home)
    shared = replace(settings, store=StoreSettings(), index=replace(settings.index, url=""))
    return shared, read_text(home.synonyms_file), read_text(home.common_words_file)


def cached_data(view: View[P]) -> View[P]:
    """Lets the view's answers be cached. It must draw no template."""
    return _cached(view, is_page=False)


def cached_page(view: View[P]) -> View[P]:
    return _cached(view, is_page=True)


def _cached(view: View[P], is_page: bool) -> View[P]:
    @wraps(view)
    def answer(*arguments: P.args, **named: P.kwargs) -> ResponseReturnValue:
        if is_personal() or request.method == "POST":
            return view(*arguments, **named)
        tag = _tag(is_page)
        if "HTTP_IF_NONE_MATCH" in request.environ and request.if_none_match.contains_weak(tag):
            response = Response(status=304)
        elif (response := make_response(view(*arguments, **named))).status_code != 200:
            return response
        settings = web_settings()
        # A cache in front of the proxy that names users, or in that proxy, never sees the header that does it.
        is_shared = settings.cache_seconds and not settings.naming_headers
        if is_shared and PREFERENCES not in request.cookies:
            seconds = min(settings.cache_seconds, services().current_rules.seconds_until_expiry())
            control = f"public, max-age=0, s-maxage={int(seconds)}"
        else:
            control = "private, no-cache"
        response.headers.add("ETag", f'W/"{tag}"')  # weak, so that it outlives a proxy's compression
        response.headers.add("Cache-Control", control)
        return response

    return answer


def _tag(is_page: bool) -> str:
    shared = services()
    parts = [shared.rules_digest(), shared.searcher.index().state, today(), web_settings(), read_languages()]
    if is_page or "category" in request.args:
        parts.append(shared.directory())
    if is_page:
        parts += [shared.overrides().texts, has_custom_css(), language(), request.cookies.get(PREFERENCES)]
    return _digest(parts)
