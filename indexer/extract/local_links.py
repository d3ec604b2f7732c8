"""Resolves links between local files, which `indexer.urls.identity.resolve` refuses for the web's sake."""

from indexer.urls.identity import resolve

_FILE = "file://"
_STAND_IN = "http://local.invalid"


def resolve_link(href: str, base: str, page_url: str) -> str | None:
    """Only a local file's links can lead to a local file."""
    if not (page_url.startswith(_FILE) and base.startswith(_FILE + "/")):
        return resolve(href, base)
    target = resolve(
        *(_STAND_IN + url[len(_FILE) :] if url.startswith(_FILE + "/") else url for url in (href, base))
    )
    if target is None or not target.startswith(_STAND_IN + "/"):
        return target
    return _FILE + target[len(_STAND_IN) :].partition("?")[0]
