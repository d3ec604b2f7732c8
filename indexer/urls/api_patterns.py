"""Regular expressions for the addresses that the API takes, in the dialect of JSON Schema.

Scavo reads addresses as a browser does, which no pattern can state. These have the usual spellings, with the host in
ASCII.
"""

import re

from indexer.urls.identity import has_scheme, typed_host

_BYTE = "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"
_GROUP = "[0-9A-Fa-f]{1,4}"
_IPV6 = "|".join(
    [
        f"({_GROUP}:){{7}}{_GROUP}",
        f"({_GROUP}:){{1,7}}:",
        f":(:{_GROUP}){{1,7}}",
        *(f"({_GROUP}:){{{before}}}(:{_GROUP}){{1,{7 - before}}}" for before in range(1, 7)),
    ]
)
_NAME = r"([A-Za-z0-9_-]{1,63}\.)*[0-9]{0,62}[A-Za-z_-][A-Za-z0-9_-]{0,62}\.?"
_PORT = "([0-9]{1,4}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])"
_HOST = rf"({_NAME}|({_BYTE}\.){{3}}{_BYTE}|\[({_IPV6})\])(:{_PORT})?"
_REST = r"[^\x00-\x1f\x7f\\]*"

WEB_ADDRESS = f"^https?://{_HOST}([/?#]{_REST})?$"
DOCUMENT_ADDRESS = rf"^https?://{_HOST}([/?][^\x00-\x1f\x7f\\#]*)?(#!?/[^\x00-\x20\x7f\\/#]{_REST})?$"
"""Its fragment must be a route."""
HOST = f"^(https?://)?{_HOST}/?$"
SITE = rf"^(https?://|\*?\.)?{_HOST}([/?#]|$)"
PAGE = f"^(https?://)?{_HOST}([/?#]|$)|^file:///"


def is_like_address(typed: str) -> bool:
    """Whether it has a scheme or begins with a host. A browser would also take `a.org,b.org`, `0.5` or `é`."""
    if has_scheme(typed):
        return True
    host = typed_host(typed.removeprefix("//"))
    return (host.isascii() or "." in host) and bool(re.match(SITE, re.sub(r"[^\x00-\x7f]", "a", host)))
