"""Where the store is, if not in the data folder."""

import re
from typing import Annotated

from indexer.config.section import Section, about


class StoreSettings(Section, frozen=True):
    url: Annotated[
        str,
        about(
            "A PostgreSQL database, as `postgresql://user@host/name`, in place of the SQLite file. "
            "SCAVO_STORE_URL overrides it."
        ),
    ] = ""

    def __post_init__(self) -> None:
        if self.url:
            check_server_url(self.url, ("postgresql", "postgres"), "postgresql://user@host/name")


def check_server_url(url: str, schemes: tuple[str, ...], example: str) -> None:
    """Checks a server's URL. The messages leave it out, since any part of a faulty one may be the password."""
    scheme, _, rest = url.partition("://")
    if scheme not in schemes or not rest or re.search(r"\s", url):
        raise ValueError(f"The URL must be written like {example}")
    if re.search(r"[@/?#].*@", rest):
        raise ValueError("In the URL's password and options, write @ as %40, / as %2F, ? as %3F and # as %23")


def without_password(url: str) -> str:
    """A server's URL as it may be shown. Its options go too, since a password can be among them."""
    return re.sub(r"(://[^:@]*):.*@", r"\1@", url).partition("?")[0]
