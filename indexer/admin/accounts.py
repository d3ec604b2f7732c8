"""Adds, changes and removes accounts, and issues the links and sessions that stand for them."""

import secrets
import time
from collections.abc import Iterable

from indexer.admin import accounts_file, passwords
from indexer.admin.accounts_file import (
    FIRST_ADMIN,
    Account,
    Accounts,
    Grant,
    Granted,
    checked_name,
    folded,
    hash_of,
)
from indexer.admin.callers import Role, typed_sites
from indexer.admin.rights import account_caller, may_hold
from indexer.config.home import Home
from indexer.errors import InputError

__all__ = ["Grant"]

ROLES = (Role.ADMIN, Role.OWNER, Role.READER)
MAX_ACCOUNTS = 5000
LIFETIMES = {
    Grant.SETUP_LINK: 86400,
    Grant.PASSWORD_LINK: 7 * 86400,
    Grant.READER_LINK: 3600,
    Grant.READER: 30 * 86400,
    Grant.ACCOUNT: 7 * 86400,
}
_MAX_SESSIONS = 100
"""Of one account. A script that signs in each minute must not make the file grow."""


def all_accounts(home: Home) -> dict[str, Account]:
    return dict(sorted(accounts_file.read(home).people.items()))


def find_account(home: Home, name: str) -> Account:
    return _named(accounts_file.read(home), folded(name))


def add_account(
    home: Home, name: str, role: str, sites: Iterable[str] = (), is_external: bool = False
) -> str:
    """Adds an account with no password, and returns its name as it is kept. `password_link` invites its user."""
    name = checked_name(name)
    account = Account(*checked_role(role, sites), is_external)
    with accounts_file.edit(home) as accounts:
        if name in accounts.people:
            raise InputError(f"There is an account named {name} already.")
        if len(accounts.people) >= MAX_ACCOUNTS:
            raise InputError(
                f"There are {MAX_ACCOUNTS:,} accounts, which is the most. Use groups for more people."
            )
        accounts.people[name], accounts.has_added = account, True
    return name


def change_account(home: Home, name: str, role: str, sites: Iterable[str]) -> list[str]:
    """Sets an account's role and sites. Revokes its tokens that reach further, and returns their names."""
    name = folded(name)
    new_role, new_sites = checked_role(role, sites)
    with accounts_file.edit(home) as accounts:
        account = _named(accounts, name)
        if new_role is not Role.ADMIN:
            _keep_an_admin(accounts, name)
        account.role, account.sites = new_role, new_sites
        return _revoke_tokens(accounts, name, account)


def remove_account(home: Home, name: str) -> list[str]:
    """Removes an account, with its sessions, links and tokens. Returns the tokens' names."""
    name = folded(name)
    with accounts_file.edit(home) as accounts:
        account = _named(accounts, name)
        _keep_an_admin(accounts, name)
        del accounts.people[name]
        _end_grants(accounts, name)
        return _revoke_tokens(accounts, name, Account(Role.READER, is_external=account.is_external))


def _named(accounts: Accounts, name: str) -> Account:
    if name not in accounts.people:
        raise InputError(f"There is no account named {name[:100]!r}.")
    return accounts.people[name]


def checked_role(role: str, sites: Iterable[str]) -> tuple[Role, tuple[str, ...]]:
    if role not in ROLES:
        raise InputError("The role must be admin, owner or reader.")
    urls = typed_sites(sites)
    if role == Role.OWNER and not urls:
        raise InputError("An owner needs at least one site or folder.")
    if role == Role.ADMIN and urls:
        raise InputError("An admin has every site. Name no sites, or choose the role owner.")
    return Role(role), urls


def _admins(accounts: Accounts) -> list[str]:
    """The admins who can sign in."""
    return [
        name
        for name, account in accounts.people.items()
        if account.role is Role.ADMIN and (account.password or account.is_external)
    ]


def _keep_an_admin(accounts: Accounts, name: str) -> None:
    if accounts.people[name].role is Role.ADMIN and not set(_admins(accounts)) - {name}:
        raise InputError(f"{name} is the last admin. First add another, and let them choose a password.")


def _revoke_tokens(accounts: Accounts, name: str, account: Account) -> list[str]:
    """Revokes the tokens that were made under this name, and that such an account could not make."""
    maker = account_caller(name, account)
    keys = [
        key
        for key, token in accounts.tokens.items()
        if token.maker
        and (token.maker.name, token.maker.is_external) == (name, account.is_external)
        and not may_hold(maker, token.sites)
    ]
    return sorted(accounts.tokens.pop(key).name for key in keys)


def has_admin(home: Home) -> bool:
    """Whether an admin's account can sign in."""
    return bool(_admins(accounts_file.read(home)))


def password_names(home: Home) -> list[str]:
    """The accounts that have a password, or are invited to choose one."""
    return [name for name, account in accounts_file.read(home).people.items() if not account.is_external]


def set_password(home: Home, password: str, name: str = "") -> str:
    """Sets an account's password, ends its sessions and links, and returns its name.

    With no name it is the admin's, who is added if there is none, and everyone is signed out.
    """
    salt, password_hash = passwords.hashed(password)
    with accounts_file.edit(home) as accounts:
        if not name:
            accounts.grants = {
                key: held for key, held in accounts.grants.items() if held.grant is Grant.PASSWORD_LINK
            }
            accounts.attempts.clear()
            accounts.generation += 1
        name = folded(name) or _the_admin(accounts)
        _save_password(accounts, name, salt, password_hash)
    return name


def use_link(home: Home, link: str, password: str) -> str:
    """Sets the password that a link is for, which uses the link up. Returns the account's name."""
    salt, password_hash = passwords.hashed(password)
    with accounts_file.edit(home) as accounts:
        if not (name := _link_account(accounts, link)):
            raise InputError("This link has just been used.")
        accounts.people.setdefault(name, Account(Role.ADMIN))
        _save_password(accounts, name, salt, password_hash)
    return name


def link_account(home: Home, link: str) -> str:
    """The name of the account whose password this link sets; empty if the link is wrong, used or old."""
    return _link_account(accounts_file.read(home), link)


def _link_account(accounts: Accounts, link: str) -> str:
    held = _granted(accounts, link)
    if held and held.grant is Grant.PASSWORD_LINK and held.account in accounts.people:
        return held.account
    if held and held.grant is Grant.SETUP_LINK and not _admins(accounts):
        return _first_admins_name(accounts)
    return ""


def _first_admins_name(accounts: Accounts) -> str:
    """Empty if someone who is not such an admin has taken the name."""
    account = accounts.people.get(FIRST_ADMIN)
    return FIRST_ADMIN if not account or (account.role is Role.ADMIN and not account.is_external) else ""


def _the_admin(accounts: Accounts) -> str:
    names = [
        name for name, each in accounts.people.items() if each.role is Role.ADMIN and not each.is_external
    ]
    if len(names) == 1:
        return names[0]
    if FIRST_ADMIN not in names and (names or not _first_admins_name(accounts)):
        raise InputError("Name the account: scavo password NAME. `scavo account` lists them.")
    accounts.people.setdefault(FIRST_ADMIN, Account(Role.ADMIN))
    return FIRST_ADMIN


def _with_password(accounts: Accounts, name: str) -> Account:
    if (account := _named(accounts, name)).is_external:
        raise InputError(f"{name} uses single sign-on, and has no password here.")
    return account


def _save_password(accounts: Accounts, name: str, salt: str, password_hash: str) -> None:
    account = _with_password(accounts, name)
    account.salt, account.password = salt, password_hash
    _end_grants(accounts, name)
    passwords.forget_attempts(accounts, name)


def _end_grants(accounts: Accounts, name: str) -> None:
    accounts.grants = {
        key: held
        for key, held in accounts.grants.items()
        if held.account != name or held.grant in (Grant.READER, Grant.READER_LINK)
    }


def password_link(home: Home, name: str) -> str:
    """The path of a link that sets an account's password once. It replaces the account's earlier link."""
    return f"/admin/setup?token={issue(home, Grant.PASSWORD_LINK, folded(name))}"


def issue(home: Home, grant: Grant, name: str = FIRST_ADMIN) -> str:
    """Makes the secret of a link or a session. `name` matters only for the grants that are an account's."""
    token = secrets.token_urlsafe(24)
    with accounts_file.edit(home) as accounts:
        if grant in (Grant.ACCOUNT, Grant.PASSWORD_LINK):
            _with_password(accounts, name)
            earlier = [
                key for key, held in accounts.grants.items() if (held.grant, held.account) == (grant, name)
            ]
            for key in earlier[: 1 - _MAX_SESSIONS] if grant is Grant.ACCOUNT else earlier:
                del accounts.grants[key]
        accounts.grants[hash_of(token)] = Granted(grant, time.time() + LIFETIMES[grant], name)
    return token


def granted(home: Home, token: str) -> Granted | None:
    return _granted(accounts_file.read(home), token)


def _granted(accounts: Accounts, token: str) -> Granted | None:
    held = accounts.grants.get(hash_of(token))
    return held if held and held.expires_at > time.time() else None


def revoke(home: Home, token: str) -> None:
    with accounts_file.edit(home) as accounts:
        accounts.grants.pop(hash_of(token), None)
