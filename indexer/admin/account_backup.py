"""What a backup holds of the accounts: names, roles and sites. It holds no password, session, link or token."""

from msgspec import DecodeError, Struct, json

from indexer.admin import accounts_file
from indexer.admin.accounts import checked_role
from indexer.admin.accounts_file import Account, checked_name
from indexer.config.home import Home
from indexer.errors import InputError

FILE_NAME = "people.json"


class _Person(Struct):
    role: str
    sites: tuple[str, ...]
    is_external: bool


def saved_accounts(home: Home) -> bytes | None:
    """The content of the backup's file; None if nobody was ever added."""
    accounts = accounts_file.read(home)
    people = {
        name: _Person(each.role, each.sites, each.is_external) for name, each in accounts.people.items()
    }
    return json.encode(people) if accounts.has_added else None


def accounts_in(unpacked: Home) -> dict[str, Account]:
    """The accounts of an unpacked backup. Raises InputError if its file has a mistake."""
    path = unpacked.path / FILE_NAME
    try:
        people = json.decode(path.read_bytes(), type=dict[str, _Person]) if path.exists() else {}
    except DecodeError as error:
        raise InputError(f"{FILE_NAME}: {error}") from None
    return {
        checked_name(name): Account(*checked_role(each.role, each.sites), each.is_external)
        for name, each in people.items()
    }


def restore_accounts(home: Home, unpacked: Home) -> int:
    """Adds a backup's accounts to a new installation, and returns how many.

    Where anyone was ever added it does nothing, since it could undo a removal.
    """
    if not (people := accounts_in(unpacked)) or accounts_file.read(home).has_added:
        return 0
    with accounts_file.edit(home) as accounts:
        new = people.keys() - accounts.people.keys()
        accounts.people, accounts.has_added = people | accounts.people, True
    return len(new)
