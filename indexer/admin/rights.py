"""Works out the rights of an account, of someone whom the provider or the proxy names, and of a token's maker.

They are worked out anew for each request, so a change to an account or a rule takes effect at once.
"""

from collections.abc import Iterable

from indexer.admin.accounts_file import Account, Accounts, Maker, folded
from indexer.admin.callers import Caller, Proof, Role
from indexer.config.web import AccessRule, WebSettings


def account_caller(name: str, account: Account) -> Caller:
    return Caller(name, account.role, account.sites or None, Proof.PASSWORD)


def external_caller(
    accounts: Accounts, settings: WebSettings, name: str, groups: Iterable[str], proof: Proof
) -> Caller:
    """Adds up their single sign-on account, if they have one, and the `[[web.access]]` rules that name them."""
    groups = tuple(sorted(set(groups)))
    given = [(Role(rule.role), rule.under) for rule in settings.access if _applies(rule, name, groups)]
    if (account := accounts.people.get(folded(name))) and account.is_external:
        given.append((account.role, account.sites))

    def places(role: Role) -> tuple[str, ...] | None:
        lists = [sites for each, sites in given if each == role]
        return tuple(dict.fromkeys(url for sites in lists for url in sites)) if all(lists) else None

    for role in (Role.ADMIN, Role.OWNER, Role.READER):
        if (sites := places(role)) != ():
            return Caller(folded(name), role, sites, proof, groups, also_reads=places(Role.READER))
    return Caller(folded(name), proof=proof, groups=groups)


def _applies(rule: AccessRule, name: str, groups: tuple[str, ...]) -> bool:
    domain = f"*@{name.rpartition('@')[2]}" if "@" in name else name
    users = {folded(name), folded(domain), "*"} if name else set()
    return not users.isdisjoint(map(folded, rule.users)) or not set(groups).isdisjoint(rule.groups)


def maker_today(accounts: Accounts, settings: WebSettings, maker: Maker) -> Caller:
    """The rights that a token's maker has now. Their groups are those that they had when they made it."""
    if maker.is_external:
        return external_caller(accounts, settings, maker.name, maker.groups, Proof.PROVIDER)
    account = accounts.people.get(maker.name)
    return account_caller(maker.name, account) if account and not account.is_external else Caller()


def may_hold(person: Caller, sites: tuple[str, ...] | None) -> bool:
    """Whether someone may make, see and revoke a token for these sites."""
    return person.is_admin or (
        person.role is Role.OWNER and bool(sites) and all(map(person.may_change, sites or ()))
    )
