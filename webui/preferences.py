"""What a visitor chooses for themselves. It lives in a cookie of their browser, and nowhere on the server."""

from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qs

from flask import g, request

from indexer.errors import InputError
from indexer.urls.subtrees import typed_site

COOKIE = "scavo-preferences"
MAX_SITES = 60


@dataclass
class Preferences:
    language: str = ""
    theme: str = ""
    hidden: list[str] = field(default_factory=list)
    preferred: list[str] = field(default_factory=list)
    shortcut: str = ""
    """`off` if the key `/` is to do nothing. Speech input can press it by accident."""


def _sites(typed: list[str]) -> list[str]:
    """The valid sites among these. A damaged cookie must not keep its owner from searching."""
    sites = []
    for site in typed[:MAX_SITES]:
        with suppress(InputError):
            sites.append(typed_site(site))
    return sites


def preferences() -> Preferences:
    if "preferences" not in g:
        # The scripts on the operator's pages neither name a hidden site, nor offer to show it again.
        kept = parse_qs("" if request.blueprint == "embedded" else request.cookies.get(COOKIE, ""))
        g.preferences = Preferences(
            kept.get("language", [""])[0],
            kept.get("theme", [""])[0],
            _sites(kept.get("hidden", [])),
            _sites(kept.get("preferred", [])),
            kept.get("shortcut", [""])[0],
        )
    chosen: Preferences = g.preferences
    return chosen
