"""The admin's password, the links and sessions that stand for it, and the limit on guessing it.

All of it is in one file of the data folder, so it holds across processes, restarts and a cluster's nodes.
Only hashes of tokens are kept.
"""

import hashlib
import secrets
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

from msgspec import DecodeError, Struct, json

from indexer.cluster.editing import editing
from indexer.config.home import Home
from indexer.config.saving import replace_file
from indexer.config.settings import read_text
from indexer.errors import InputError, ScavoError

MIN_PASSWORD, MAX_PASSWORD = 10, 1000
ATTEMPT_SECONDS = 15 * 60
_ATTEMPTS_BY_ONE, _ATTEMPTS_BY_ALL = 5, 100


class Grant(StrEnum):
    """What a token is good for."""

    SETUP_LINK = "setup-link"
    READER_LINK = "reader-link"
    READER = "reader"
    ADMIN = "admin"


LIFETIMES = {
    Grant.SETUP_LINK: 86400,
    Grant.READER_LINK: 3600,
    Grant.READER: 30 * 86400,
    Grant.ADMIN: 7 * 86400,
}


class TooManyAttemptsError(InputError):
    """Signing in is closed for a while."""


class _Accounts(Struct):
    secret: str = ""
    salt: str = ""
    password: str = ""
    tokens: dict[str, tuple[Grant, float]] = {}
    """By hash, with the time of expiry."""
    attempts: list[tuple[str, float]] = []
    """The hash of an address, and when it tried."""


def _read(home: Home) -> _Accounts:
    try:
        return json.decode(read_text(home.accounts_file) or "{}", type=_Accounts)
    except DecodeError:
        raise ScavoError(
            f"{home.accounts_file} is damaged. Delete it, then set the password again."
        ) from None


@contextmanager
def _editing(home: Home) -> Iterator[_Accounts]:
    with editing(home):
        accounts = _read(home)
        now = time.time()
        accounts.tokens = {key: held for key, held in accounts.tokens.items() if held[1] > now}
        accounts.attempts = [tried for tried in accounts.attempts if tried[1] > now - ATTEMPT_SECONDS]
        yield accounts
        replace_file(home.accounts_file, json.encode(accounts))


def _token_hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _stretched(password: str, salt: str) -> str:
    typed = unicodedata.normalize("NFKC", password).encode(errors="replace")
    return hashlib.scrypt(typed, salt=salt.encode(), n=1 << 15, r=8, p=3, maxmem=64 << 20).hex()


def cookie_secret(home: Home) -> str:
    if not _read(home).secret:
        with _editing(home) as accounts:
            accounts.secret = accounts.secret or secrets.token_hex()
    return _read(home).secret


def has_password(home: Home) -> bool:
    return bool(_read(home).password)


def set_password(home: Home, password: str) -> None:
    """Sets the password, and ends every session and every link."""
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise InputError(f"The password needs from {MIN_PASSWORD} to {MAX_PASSWORD:,} characters.")
    salt = secrets.token_hex(16)
    password_hash = _stretched(password, salt)
    with _editing(home) as accounts:
        accounts.salt, accounts.password = salt, password_hash
        accounts.tokens.clear()
        accounts.attempts.clear()


def is_password(home: Home, password: str, address: str) -> bool:
    """Checks a password. The attempt is counted first, so that parallel guesses gain nothing."""
    with _editing(home) as accounts:
        client = _token_hash(accounts.secret + address)
        own = sum(key == client for key, _ in accounts.attempts)
        if own >= _ATTEMPTS_BY_ONE or len(accounts.attempts) >= _ATTEMPTS_BY_ALL:
            raise TooManyAttemptsError(
                f"Too many wrong passwords. Try again in {ATTEMPT_SECONDS // 60} minutes."
            )
        accounts.attempts.append((client, time.time()))
    if not secrets.compare_digest(_stretched(password, accounts.salt), accounts.password):
        return False
    with _editing(home) as accounts:
        accounts.attempts = [tried for tried in accounts.attempts if tried[0] != client]
    return True


def issue(home: Home, grant: Grant) -> str:
    token = secrets.token_urlsafe(24)
    with _editing(home) as accounts:
        accounts.tokens[_token_hash(token)] = grant, time.time() + LIFETIMES[grant]
    return token


def grant_of(home: Home, token: str) -> Grant | None:
    grant, expiry = _read(home).tokens.get(_token_hash(token), (None, 0.0))
    return grant if expiry > time.time() else None


def revoke(home: Home, token: str) -> None:
    with _editing(home) as accounts:
        accounts.tokens.pop(_token_hash(token), None)
