"""Decides which URLs belong to a crawl."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit

from indexer.urls.identity import folder_of, origin_of
from indexer.urls.subtrees import host_of, www_spellings


def root_after_redirect(root: str, source: str, target: str) -> str:
    """The folder to crawl once the start URL `source`, which lay in `root`, has led to `target`.

    `/docs` to `/docs/` shows that a folder was meant. `/` to `/en/home` is still the whole site.
    """
    origin = origin_of(target)
    source_path = source.partition("?")[0].removeprefix(origin_of(source))
    for path in (source_path + "/", root.removeprefix(origin_of(root))):
        if target.startswith(origin + path):
            return origin + path
    is_without_its_slash = target + "/" == origin + root.removeprefix(origin_of(root))
    return target + "/" if is_without_its_slash else folder_of(target)


def after_move(url: str, old_root: str, new_root: str) -> str:
    """A URL's address once its root has moved. One outside the root, as a sitemap may be, goes with the host."""
    for old, new in ((old_root, new_root), (origin_of(old_root) + "/", origin_of(new_root) + "/")):
        if url.startswith(old):
            return new + url.removeprefix(old)
    return url


def is_inside(url: str, root: str) -> bool:
    """Whether the URL lies under `root`, which ends in a slash. `root` without the slash counts too."""
    return url.startswith(root) or url == root[:-1] or unquote(url).startswith(unquote(root))


def climbs(url: str) -> bool:
    """Whether a server may read a step upwards into the path, as some do with `/a/..%2Fb` and `/a/..;/b`."""
    return ".." in re.split(r"[/\\;]", unquote(unquote(urlsplit(url).path)))


def is_same_site(url: str, other: str) -> bool:
    """Whether the hosts differ in a leading `www.` at most."""
    return host_of(url).removeprefix("www.") == host_of(other).removeprefix("www.")


def other_spellings(origin: str) -> list[str]:
    """The origins that differ from this one only in their scheme or a leading `www.`."""
    hosts = www_spellings(host_of(origin))
    origins = (f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts)
    return [other for other in origins if other != origin]


def glob_of(pattern: str) -> str:
    """Translates a URL pattern for `fnmatch`. `*` is any text; `^` and `$` are the ends. Nothing else has a meaning."""
    glob = pattern.replace("[", "[[]").replace("?", "[?]")
    glob = glob[1:] if glob.startswith("^") else "*" + glob
    return glob[:-1] if glob.endswith("$") else glob + "*"


def first_match(url: str, patterns: Sequence[str]) -> str | None:
    """The first pattern that occurs in the URL, in any letter case."""
    spellings = {url.lower(), unquote(url).lower()}
    for pattern in patterns:
        glob = glob_of(pattern.lower())
        if pattern and any(fnmatchcase(spelling, glob) for spelling in spellings):
            return pattern
    return None


def matches_any(url: str, patterns: Sequence[str]) -> bool:
    return first_match(url, patterns) is not None


def pattern_refusal(url: str, exclude: Sequence[str], exclude_extensions: Sequence[str]) -> str:
    """Which of a site's exclusions keeps a URL out; empty if none does."""
    if exclude and (pattern := first_match(url, exclude)):
        return f"it matches {pattern!r} in the site's exclude"
    for extension in exclude_extensions:
        name = unquote(url.partition("?")[0].partition(";")[0]).lower()
        if name.endswith("." + extension.lower().lstrip("*.")):
            return f"{extension!r} is in the site's exclude_extensions"
    return ""


def parents_of(url: str) -> list[str]:
    """Each folder above the URL, from the top down."""
    folder, start = folder_of(url), len(origin_of(url))
    ends = (end + 1 for end in range(start, len(folder)) if folder[end] == "/")
    return [folder[:end] for end in ends if folder[:end] != url]
