"""The sessions of people whom the OpenID provider has signed in.

There may be thousands, so each is kept in its signed cookie, and the server keeps only those that were ended early.
They are short, since a change of groups at the provider shows only at the next sign-in.
"""

import secrets
import time
from collections.abc import Iterable
from typing import TypedDict

from indexer.admin import accounts_file
from indexer.admin.callers import Caller, Proof
from indexer.admin.rights import external_caller
from indexer.config.home import Home
from indexer.config.web import WebSettings

LIFETIME = 12 * 3600


class Session(TypedDict):
    id: str
    issuer: str
    name: str
    groups: list[str]
    generation: int
    expires_at: float


def begin(home: Home, settings: WebSettings, name: str, groups: Iterable[str]) -> Session:
    """Keeps only the groups that some rule names: a person may be in more than a cookie holds."""
    named = {group for rule in settings.access for group in rule.groups}
    return Session(
        id=secrets.token_urlsafe(12),
        issuer=settings.oidc.issuer,
        name=name,
        groups=sorted(named.intersection(groups)),
        generation=accounts_file.read(home).generation,
        expires_at=time.time() + LIFETIME,
    )


def caller_of(home: Home, settings: WebSettings, session: Session) -> Caller | None:
    """None if the session has ended, or its provider is no longer ours."""
    accounts = accounts_file.read(home)
    is_current = (session["issuer"], session["generation"]) == (settings.oidc.issuer, accounts.generation)
    if not is_current or session["expires_at"] <= time.time() or session["id"] in accounts.ended:
        return None
    return external_caller(accounts, settings, session["name"], session["groups"], Proof.PROVIDER)


def end(home: Home, session: Session) -> None:
    with accounts_file.edit(home) as accounts:
        accounts.ended[session["id"]] = session["expires_at"]
