"""Resolves links between local files, which `indexer.urls.identity.resolve` refuses."""

from indexer.urls.identity import resolve

_FILE = "file://"
_STAND_IN = "http://local.invalid"


def resolve_link(href: str, base: str, is_local: bool) -> str | None:
    """Resolves a link. Only one in a local file (`is_local`) can lead to a local file, whatever its base."""
    if not (is_local and base.startswith(_FILE + "/")):
        return resolve(href, base)
    target = resolve(
        *(_STAND_IN + url[len(_FILE) :] if url.startswith(_FILE + "/") else url for url in (href, base))
    )
    if target is None or not target.startswith(_STAND_IN + "/"):
        return target
    return _FILE + target[len(_STAND_IN) :].partition("?")[0]
