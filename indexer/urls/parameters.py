"""Takes out of URLs the parameters that name a visitor or a campaign, not a page."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote_plus

_NOISE = re.compile(
    r"(?:utm_\w+|(?:pk|mtm)_(?:campaign|kwd|keyword|source|medium|content|cid)|[gd]clid|[gw]braid|fbclid|msclkid"
    r"|yclid|igshid|mc_[ce]id|_ga|_gl|_hsenc|_hsmi|mkt_tok"
    r"|jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)(?:=.*)?"
    # A conference has sessions too, so these count only with a value that looks like a token.
    r"|(?:sid|sessid|session_?id|session)=(?=.*\d)(?=.*[a-z])[0-9a-z]{16,}",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(
    r";(?:jsessionid|phpsessid|sessionid|sid)=[^/;]*|/\((?:[A-Z]\([\w-]{16,}\))+\)(?=/)", re.IGNORECASE
)


def without_noise(url: str) -> str:
    path, mark, query = url.partition("?")
    if ";" in path or "/(" in path:
        url = _PATH_SESSION.sub("", path) + mark + query
    return _keeping(url, lambda pair: not _NOISE.fullmatch(pair)) if query else url


def with_chosen(url: str, keep: Sequence[str] | None, drop: Sequence[str]) -> str:
    """Applies a site's lists of parameter names, in which `*` is any text."""

    def is_among(pair: str, names: Sequence[str]) -> bool:
        name = unquote_plus(pair.partition("=")[0]).lower()
        return any(fnmatchcase(name, each.lower().replace("[", "[[]")) for each in names)

    return _keeping(url, lambda pair: (keep is None or is_among(pair, keep)) and not is_among(pair, drop))


def _keeping(url: str, is_wanted: Callable[[str], bool]) -> str:
    """Filters the parameters. Those that stay keep their order and escapes, which matter to some servers."""
    path, _, query = url.partition("?")
    if not query:
        return url
    kept = "&".join(filter(is_wanted, query.split("&")))
    return f"{path}?{kept}" if kept else path
