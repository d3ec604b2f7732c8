"""Turns addresses as pages and people write them into the URL to fetch and the id to store."""

import re
from functools import lru_cache
from hashlib import blake2b

from ada_url import URL, join_url

from indexer.errors import InputError
from indexer.urls.parameters import without_noise
from indexer.urls.routes import route_of, without_route

MAX_URL_LENGTH = 8192
"""Common servers take no longer request line."""
MAX_HOST_LENGTH = 253
"""The limit of the DNS."""
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_PLAIN = re.compile(
    r"(?:https?://(?:[a-z0-9-]{1,60}\.){0,8}[a-z0-9-]{1,60}(?::\d{1,5})?|file://)(?=/)(?:/[\w~-][\w.~-]*+)*+/?",
    re.ASCII,
)
_FETCHABLE = re.compile(rf"(?=http){_PLAIN.pattern}(?:\?[\w=&.~:/,@+-]++)?", re.ASCII)
"""A short, resolved URL of this form needs no further check or escape."""


def is_plain(url: str) -> bool:
    """True of most URLs. w3lib would leave them as they are, and takes twenty times as long to say so."""
    return _PLAIN.fullmatch(url) is not None


def fingerprint(data: bytes) -> int:
    """A signed 64-bit id. The hash is cryptographic so that no page can be made to replace another."""
    return int.from_bytes(blake2b(data, digest_size=8).digest(), "big", signed=True)


@lru_cache(maxsize=1 << 14)
def page_id(url: str) -> int:
    """A URL's id, which is the same for spellings that differ only in parameter order or in optional escapes."""
    if not is_plain(url):
        from w3lib.url import canonicalize_url  # late, to keep w3lib and urllib out of `scavo search`

        url = canonicalize_url(url) + route_of(url)
    return fingerprint(url.encode())


def resolve(href: str, base: str | None = None) -> str | None:
    """Resolves a link as a browser does, without fragment, password, session or campaign. None unless http(s)."""
    url = absolute(href.partition("#")[0].strip(), base)
    return url and without_noise(url)


def absolute(href: str, base: str | None) -> str | None:
    """As `resolve`, with all parameters left in."""
    if len(href) > MAX_URL_LENGTH or (base and len(base) > MAX_URL_LENGTH and not has_scheme(href)):
        return None
    try:
        if base is None:
            return _fetchable(href)
        url = join_url(base, href)
        return url if len(url) <= MAX_HOST_LENGTH and _FETCHABLE.fullmatch(url) else _fetchable(url)
    except ValueError:
        return None


@lru_cache(maxsize=1 << 14)
def _fetchable(address: str) -> str | None:
    parts = URL(address)
    if parts.protocol not in ("http:", "https:") or len(parts.hostname) > MAX_HOST_LENGTH:
        return None
    if not is_plain(url := parts.origin + parts.pathname + parts.search):
        from w3lib.url import safe_url_string  # late, as in `page_id`

        url = safe_url_string(url)
    return url if len(url) <= MAX_URL_LENGTH else None


def has_scheme(typed: str) -> bool:
    """Whether it has a scheme. False for `example.org/a`, and for `localhost:8000`, where a port follows the colon."""
    return _SCHEME.match(typed.strip()) is not None


def typed_host(typed: str) -> str:
    """All before the path, the query or the fragment of an address that has no scheme."""
    return re.split("[/?#]", typed, maxsplit=1)[0]


def typed_url(typed: str) -> str:
    """The URL that a person means by `typed`; https when they left out the scheme."""
    text = typed.strip()
    if not has_scheme(text):
        text = "https://" + text.removeprefix("//")
    if "@" in typed_host(text.partition("//")[2]):
        raise InputError("An address may not hold a user name or password.")
    url = None if text.startswith(("https:///", "https://.")) else resolve(text)
    if url is None:
        raise InputError(
            f"{typed[:200]!r} is not a web address; expected one like https://example.org/docs/."
        )
    return url


def origin_of(url: str) -> str:
    """The scheme and host of a URL that `resolve` made, which always has a path."""
    return "/".join(url.split("/", 3)[:3])


def folder_of(url: str) -> str:
    """The URL up to and including the last slash of its path."""
    path = without_route(url).partition("?")[0]
    return path[: path.rfind("/") + 1]
