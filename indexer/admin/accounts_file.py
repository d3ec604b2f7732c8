"""Reads and edits accounts.json: the accounts, their sessions and links, the tokens, and recent wrong passwords.

It is one file of the data folder, so it holds across processes, restarts and a cluster's nodes, and signing in
works while the store is damaged. Of each password, session, link and token it keeps only a hash.
"""

import hashlib
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from functools import lru_cache

from msgspec import DecodeError, Struct, field, json

from indexer.admin.callers import Role
from indexer.cluster.editing import editing
from indexer.config.home import Home
from indexer.config.reloading import file_signature
from indexer.config.saving import replace_file
from indexer.config.settings import read_text
from indexer.errors import InputError, ScavoError

FIRST_ADMIN = "admin"
ATTEMPT_SECONDS = 15 * 60


class Grant(StrEnum):
    """What a link or a session is good for."""

    SETUP_LINK = "setup-link"
    """Chooses the first admin's password."""
    PASSWORD_LINK = "password-link"
    """Chooses an account's password: an invitation, or a reset."""
    READER_LINK = "reader-link"
    READER = "reader"
    """The session that a reader's link begins."""
    ACCOUNT = "admin"
    """An account's session. Its value is from the first release, whose sessions were all the admin's."""


class Granted(Struct, frozen=True, array_like=True):
    grant: Grant
    expires_at: float
    account: str = FIRST_ADMIN


class Account(Struct, omit_defaults=True):
    role: Role
    sites: tuple[str, ...] = ()
    """A reader with none sees all private pages."""
    is_external: bool = False
    """The OpenID provider or the proxy signs them in, and they never have a password."""
    salt: str = ""
    password: str = ""


class Maker(Struct, frozen=True, omit_defaults=True):
    """Who made a token in the admin."""

    name: str
    is_external: bool = False
    groups: tuple[str, ...] = ()


class Token(Struct, omit_defaults=True):
    name: str
    scope: Role
    sites: tuple[str, ...] | None
    made_at: float
    maker: Maker | None = None
    used_at: float | None = None


class Accounts(Struct, omit_defaults=True):
    secret: str = ""
    people: dict[str, Account] = {}
    has_added: bool = False
    """Whether any account was ever added besides the first admin's."""
    grants: dict[str, Granted] = field(default_factory=dict, name="tokens")
    """By hash."""
    tokens: dict[str, Token] = field(default_factory=dict, name="bearer_tokens")
    """By hash."""
    attempts: list[tuple[str, float]] = []
    """The key of a limit on guessing, and when a password was tried."""
    generation: int = 0
    """Of the OpenID provider's sessions. Raising it ends them all."""
    ended: dict[str, float] = {}
    """The provider's sessions that were signed out of, until they would have expired."""
    salt: str = ""
    password: str = ""
    """These two are the first release's only password. Reading the file makes it the first admin's."""


def read(home: Home) -> Accounts:
    """The file as it is now, for the price of a `stat` while it is unchanged. Do not change the result."""
    return _cached(home, file_signature(home.accounts_file))


@lru_cache(maxsize=4)
def _cached(home: Home, _signature: object) -> Accounts:
    return _load(home)


def _load(home: Home) -> Accounts:
    try:
        accounts = json.decode(read_text(home.accounts_file) or "{}", type=Accounts)
    except DecodeError:
        raise ScavoError(
            f"{home.accounts_file} is damaged. Delete it, then set the password again."
        ) from None
    if accounts.password:
        accounts.people[FIRST_ADMIN] = Account(Role.ADMIN, salt=accounts.salt, password=accounts.password)
        accounts.salt = accounts.password = ""
    return accounts


@contextmanager
def edit(home: Home) -> Iterator[Accounts]:
    """Yields the file's content, less what has expired, and saves the changes. Not reentrant."""
    with editing(home):
        accounts = _load(home)
        now = time.time()
        accounts.grants = {key: held for key, held in accounts.grants.items() if held.expires_at > now}
        accounts.ended = {key: expiry for key, expiry in accounts.ended.items() if expiry > now}
        accounts.attempts = [tried for tried in accounts.attempts if tried[1] > now - ATTEMPT_SECONDS]
        yield accounts
        replace_file(home.accounts_file, json.encode(accounts))
        _cached.cache_clear()


def cookie_secret(home: Home) -> str:
    if not read(home).secret:
        with edit(home) as accounts:
            accounts.secret = accounts.secret or secrets.token_hex()
    return read(home).secret


def hash_of(token: str) -> str:
    """A fast hash is enough for a long random token, which nobody can guess."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def folded(name: str) -> str:
    """A name as it is kept and compared. Only ASCII letters are lowered: the Kelvin sign must not pass for a k."""
    return name.strip().encode(errors="replace").lower().decode()


def checked_name(typed: str) -> str:
    """The name for a new account or token."""
    if not re.fullmatch(r"\w[\w.@+'|\\ -]{0,99}", name := folded(typed)):
        raise InputError(
            f"{typed[:100]!r} cannot be a name. Use up to 100 letters, digits, spaces and . @ + - _, "
            "and begin with a letter or a digit."
        )
    return name
