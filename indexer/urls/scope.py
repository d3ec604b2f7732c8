"""Decides which URLs belong to a crawl."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote

from indexer.urls.identity import folder_of, origin_of


def root_after_redirect(root: str, source: str, target: str) -> str:
    """The folder to crawl once the start URL `source`, which lay in `root`, has led to `target`.

    `/docs` to `/docs/` shows that a folder was meant. `/` to `/en/home` is still the whole site.
    """
    origin = origin_of(target)
    source_path = source.partition("?")[0].removeprefix(origin_of(source))
    for path in (source_path + "/", root.removeprefix(origin_of(root))):
        if target.startswith(origin + path):
            return origin + path
    return folder_of(target)


def is_inside(url: str, root: str) -> bool:
    """`root` ends in a slash; the folder's own address without it counts as inside."""
    return url.startswith(root) or url == root[:-1] or unquote(url).startswith(unquote(root))


def matches_any(url: str, patterns: Sequence[str]) -> bool:
    """Whether a pattern occurs in the URL, in any letter case. `*` stands for any characters."""
    spellings = {url.lower(), unquote(url).lower()}
    globs = ("*" + p.lower().replace("[", "[[]").replace("?", "[?]") + "*" for p in patterns)
    return any(fnmatchcase(spelling, glob) for glob in globs for spelling in spellings)
