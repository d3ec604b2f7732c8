"""Hashes and checks passwords, and limits guessing.

No limit is for everyone at once. One address has a few tries at each name, and more at all names together, since
many people may share it. One name has many tries from all addresses. A browser that has signed in before has a
limit of its own instead of these three, so strangers cannot shut it out.
"""

import hashlib
import hmac
import secrets
import time
import unicodedata
from collections import Counter

from indexer.admin import accounts_file
from indexer.admin.accounts_file import ATTEMPT_SECONDS, Accounts, cookie_secret, folded
from indexer.admin.client_networks import network_of
from indexer.config.home import Home
from indexer.errors import InputError

MIN_PASSWORD, MAX_PASSWORD = 10, 1000
_AT_A_NAME, _FROM_AN_ADDRESS, _FROM_ALL_ADDRESSES = 5, 50, 100


class TooManyAttemptsError(InputError):
    """Signing in is closed for a while."""


def _stretched(password: str, salt: str) -> str:
    typed = unicodedata.normalize("NFKC", password).encode(errors="replace")
    return hashlib.scrypt(typed, salt=salt.encode(), n=1 << 15, r=8, p=3, maxmem=64 << 20).hex()


def hashed(password: str) -> tuple[str, str]:
    """A new salt, and the hash of a new password."""
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise InputError(f"The password needs from {MIN_PASSWORD} to {MAX_PASSWORD:,} characters.")
    salt = secrets.token_hex(16)
    return salt, _stretched(password, salt)


def is_password(home: Home, name: str, password: str, address: str, browser: str = "") -> bool:
    """Checks a password. The attempt is counted first, so that parallel guesses gain nothing.

    `browser` is its `browser_mark`, if it has one. An unknown name takes as long, and meets the same limits.
    """
    name = folded(name)
    limits = _limits(cookie_secret(home), name, address, browser)
    _check_limits(accounts_file.read(home), limits)  # so that a flood of refused guesses takes no lock
    with accounts_file.edit(home) as accounts:
        _check_limits(accounts, limits)
        now = time.time()
        accounts.attempts += [(key, now) for key in limits]
    account = accounts.people.get(name)
    salt, known = (account.salt, account.password) if account else ("", "")
    if not secrets.compare_digest(_stretched(password, salt), known):
        return False
    own = next(iter(limits))
    with accounts_file.edit(home) as accounts:
        accounts.attempts = [
            (key, at) for key, at in accounts.attempts if key != own and not (key in limits and at == now)
        ]
    return True


def browser_mark(home: Home, name: str) -> str:
    """The value of a cookie which shows that a browser has signed in to this account. It opens nothing."""
    nonce = secrets.token_hex(8)
    return f"{nonce}.{_keyed(cookie_secret(home), 'mark', name, nonce)}"


def forget_attempts(accounts: Accounts, name: str) -> None:
    """Opens signing in to an account again."""
    prefix = _name_key(accounts.secret, name)
    accounts.attempts = [tried for tried in accounts.attempts if not tried[0].startswith(prefix)]


def _limits(secret: str, name: str, address: str, browser: str) -> dict[str, int]:
    """The most wrong passwords for each key that an attempt counts towards. The first is the narrowest."""
    of_name = _name_key(secret, name)
    nonce, _, signature = browser.partition(".")
    if secrets.compare_digest(
        signature.encode(errors="replace"), _keyed(secret, "mark", name, nonce).encode()
    ):
        return {of_name + nonce: _AT_A_NAME}
    of_address = _keyed(secret, "address", network_of(address))
    return {of_name + of_address: _AT_A_NAME, of_address: _FROM_AN_ADDRESS, of_name: _FROM_ALL_ADDRESSES}


def _check_limits(accounts: Accounts, limits: dict[str, int]) -> None:
    since = time.time() - ATTEMPT_SECONDS
    counts = Counter(key for key, at in accounts.attempts if at > since)
    if any(counts[key] >= most for key, most in limits.items()):
        raise TooManyAttemptsError(f"Too many wrong passwords. Try again in {ATTEMPT_SECONDS // 60} minutes.")


def _name_key(secret: str, name: str) -> str:
    return _keyed(secret, "name", name)


def _keyed(secret: str, *parts: str) -> str:
    return hmac.new(secret.encode(), "\0".join(parts).encode(errors="replace"), "sha256").hexdigest()[:20]
