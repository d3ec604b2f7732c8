"""Makes, lists, checks and revokes the tokens that programs send as `Authorization: Bearer …`."""

import secrets
import time
from collections.abc import Iterable
from typing import NamedTuple

from indexer.admin import accounts_file
from indexer.admin.accounts_file import Accounts, Maker, Token, checked_name, folded, hash_of
from indexer.admin.callers import Caller, Proof, Role, typed_sites
from indexer.admin.rights import maker_today, may_hold
from indexer.config.home import Home
from indexer.config.web import WebSettings
from indexer.errors import InputError

PREFIX = "scavo_"
SCOPES = (Role.READ_TOKEN, Role.WRITE_TOKEN)
MAX_TOKENS, MAX_OF_AN_OWNER = 2000, 50
USE_SECONDS = 600
"""A token's use is noted only this often, so that checking one hardly ever writes."""


class Listed(NamedTuple):
    token: Token
    works: bool
    """False while its maker lacks the rights that it gives."""


def add_token(
    home: Home, name: str, scope: str, sites: Iterable[str] = (), maker: Caller | None = None
) -> str:
    """Makes a token and returns it. With no sites it is for all that its maker has. The terminal is no maker."""
    name = checked_name(name)
    if scope not in SCOPES:
        raise InputError("The scope must be read or write.")
    urls = typed_sites(sites) or (maker.sites if maker else None)
    if maker and not may_hold(maker, urls):
        raise InputError("You can make a token only for your own sites.")
    made_by = Maker(maker.name, maker.is_external, maker.groups) if maker else None
    secret = PREFIX + secrets.token_hex(24)
    with accounts_file.edit(home) as accounts:
        if any(token.name == name for token in accounts.tokens.values()):
            raise InputError(f"The name {name} is taken. Choose another, or revoke that token first.")
        if len(accounts.tokens) >= MAX_TOKENS:
            raise InputError(f"There are {MAX_TOKENS:,} tokens, which is the most. Revoke some first.")
        if maker and not maker.is_admin:
            own = sum(
                bool(token.maker and token.maker.name == maker.name) for token in accounts.tokens.values()
            )
            if own >= MAX_OF_AN_OWNER:
                raise InputError(f"You have {MAX_OF_AN_OWNER} tokens, which is the most. Revoke some first.")
        accounts.tokens[hash_of(secret)] = Token(name, Role(scope), urls, time.time(), made_by)
    return secret


def list_tokens(home: Home, settings: WebSettings, viewer: Caller | None = None) -> list[Listed]:
    """The tokens by name. An owner gets those that reach no further than their sites."""
    accounts = accounts_file.read(home)
    return [
        Listed(token, _works(accounts, settings, token))
        for token in sorted(accounts.tokens.values(), key=lambda token: token.name)
        if viewer is None or may_hold(viewer, token.sites)
    ]


def revoke_token(home: Home, name: str, by: Caller | None = None) -> None:
    with accounts_file.edit(home) as accounts:
        for key, token in accounts.tokens.items():
            if token.name == folded(name) and (by is None or may_hold(by, token.sites)):
                del accounts.tokens[key]
                return
        raise InputError(f"There is no token named {name[:100]!r}.")


def token_caller(home: Home, settings: WebSettings, secret: str) -> Caller | None:
    """The rights that a token gives, or None if it is wrong or revoked. It costs a `stat` and a hash."""
    accounts = accounts_file.read(home)
    token = accounts.tokens.get(hash_of(secret))
    if token and _works(accounts, settings, token):
        return Caller(token.name, token.scope, token.sites, Proof.TOKEN)
    return None


def _works(accounts: Accounts, settings: WebSettings, token: Token) -> bool:
    return token.maker is None or may_hold(maker_today(accounts, settings, token.maker), token.sites)


def is_use_due(home: Home, secret: str) -> bool:
    """Whether `note_use` has anything to write."""
    token = accounts_file.read(home).tokens.get(hash_of(secret))
    return token is not None and (token.used_at or 0) < time.time() - USE_SECONDS


def note_use(home: Home, secret: str) -> None:
    if is_use_due(home, secret):
        with accounts_file.edit(home) as accounts:
            if token := accounts.tokens.get(hash_of(secret)):
                token.used_at = time.time()
