"""What the operator settles before they put the search on their own pages: its origins, and its folder."""

from indexer.cluster.editing import edit_settings
from indexer.config.home import Home
from indexer.engines.protocol import Index
from indexer.errors import InputError
from indexer.model.filters import under_label
from indexer.urls.identity import origin_of, typed_url
from indexer.urls.subtrees import typed_subtree

_MAX_HOSTS = 200


def allow_origin(home: Home, typed: str) -> str:
    """Adds the origin of an address to `web.cors_origins`, and returns it as a browser spells it."""
    origin = origin_of(typed_url(typed))
    with edit_settings(home) as settings:
        listed = settings.setdefault("web", {}).setdefault("cors_origins", [])
        if origin not in (each.rstrip("/").lower() for each in listed):
            listed.append(origin)
    return origin


def remove_origin(home: Home, origin: str) -> None:
    with edit_settings(home) as settings:
        of_sites = (site.get("origins", []) for site in settings.get("site", ()))
        lists = [
            each for each in (settings.get("web", {}).get("cors_origins", []), *of_sites) if origin in each
        ]
        if not lists:
            raise InputError(f"{origin} is not in the list.")
        for listed in lists:
            listed.remove(origin)


def set_crawled_sites_allowed(home: Home, is_on: bool) -> None:
    with edit_settings(home) as settings:
        settings.setdefault("web", {})["embed_on_crawled_sites"] = is_on


def public_hosts(index: Index, path: str = "") -> list[str]:
    """The hosts that have public pages under a path, the largest first."""
    counts = index.counts_below(None)
    hosts = sorted(filter(None, counts), key=lambda host: (-counts[host], host))[:_MAX_HOSTS]
    labels = {host: under_label(typed_subtree(f"//{host}{path}") if path else host) for host in hosts}
    held = index.held(labels.values(), private=False) if labels else set()
    return [host for host in hosts if labels[host] in held]


def folders_meant(index: Index, typed: str) -> list[str]:
    """The addresses that a typed site or folder may mean. A bare path means that folder on any indexed host."""
    typed = typed.replace(" ", "%20")  # in a script tag, a space begins the next address
    if not typed.startswith("/") or typed.startswith("//"):
        typed_subtree(typed)
        return [typed]
    if not (hosts := public_hosts(index, typed)):
        raise InputError(
            f"No site has public pages under {typed} yet. Type its whole address, such as https://example.org{typed}"
        )
    return [host + typed for host in hosts]
