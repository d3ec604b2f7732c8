"""Reads from accounts.json the subtrees to which some account or token is limited.

The index keeps their private pages apart from others, as it does for `[[web.access]]`. Otherwise a limited reader
could learn of a page outside from a shared result, or from the text of its links.
"""

from functools import lru_cache

from msgspec import DecodeError, Struct, json

from indexer.config.home import Home
from indexer.config.reloading import file_signature
from indexer.errors import InputError
from indexer.urls.subtrees import typed_subtree


class _Scoped(Struct):
    sites: tuple[str, ...] | None = None


class _Accounts(Struct):
    """A part of `indexer.admin.accounts_file.Accounts`."""

    people: dict[str, _Scoped] = {}
    bearer_tokens: dict[str, _Scoped] = {}


def scoped_places(home: Home) -> frozenset[str]:
    """There are none while the file is damaged, since then it lets nobody in."""
    signature = file_signature(home.accounts_file)
    return _read(home, signature) if signature else frozenset()


@lru_cache(maxsize=4)
def _read(home: Home, _signature: object) -> frozenset[str]:
    try:
        accounts = json.decode(home.accounts_file.read_bytes(), type=_Accounts)
        limited = (*accounts.people.values(), *accounts.bearer_tokens.values())
        return frozenset(typed_subtree(url) for each in limited for url in each.sites or ())
    except (OSError, DecodeError, UnicodeDecodeError, InputError):
        return frozenset()
