"""Commands for accounts, passwords and tokens, and the log of who changed what."""

import sys

import click

from indexer.admin.wording import local_time, revoked_in_words, role_in_words, sites_in_words
from indexer.cli.data_folder import open_store, read_settings
from indexer.cli.listing import show
from indexer.cli.options import json_option, limit_option
from indexer.config.home import Home

_ROLE = click.Choice(["admin", "owner", "reader"])


@click.command()
@click.argument("name", required=False)
def password(name: str | None) -> None:
    """Set the admin's password, and sign everyone out.

    With NAME, set that account's password, and sign only them out. The password is asked for on a terminal, and
    otherwise read from standard input.
    """
    from indexer.admin import accounts

    if name is not None:
        accounts.find_account(Home.locate(), name)
    if sys.stdin.isatty():
        typed = click.prompt("New password", hide_input=True, confirmation_prompt=True)
    else:
        typed = sys.stdin.readline().removeprefix("\ufeff").rstrip("\r\n")
    name = accounts.set_password(Home.locate(), typed, name or "")
    click.echo(f"The password is set. Sign in at /admin, as {name}.")


@click.group(invoke_without_command=True)
@click.pass_context
def account(context: click.Context) -> None:
    """List the accounts of admins, owners and readers, or add, change or remove one."""
    if context.invoked_subcommand is None:
        context.invoke(list_accounts)


@account.command("list")
@json_option
def list_accounts(as_json: bool) -> None:
    """List the accounts."""
    from indexer.admin.accounts import all_accounts

    rows, lines = [], []
    for name, each in all_accounts(Home.locate()).items():
        sign_in = "single sign-on" if each.is_external else "password" if each.password else "invited"
        rows.append({"name": name, "role": each.role, "sites": each.sites, "sign_in": sign_in})
        lines.append(f"{name:<24}  {sign_in:<14}  {role_in_words(each.role, each.sites)}")
    show(rows, as_json, lines, "There are no accounts. `scavo password` makes the first admin's.")


@account.command("add")
@click.argument("name")
@click.option("--role", type=_ROLE, required=True, help="What they may do.")
@click.option("--site", "sites", metavar="URL", multiple=True, help="A site or folder that they own or read.")
@click.option("--sso", is_flag=True, help="The OpenID provider or the proxy signs them in under this name.")
def add_account(name: str, role: str, sites: tuple[str, ...], sso: bool) -> None:
    """Add an account, and print a link by which its user chooses a password."""
    from indexer.admin import accounts

    home = Home.locate()
    root = read_settings().web.public_url
    before = accounts.password_names(home)
    name = accounts.add_account(home, name, role, sites, sso)
    if sso:
        click.echo(f"{name} can now sign in by single sign-on.", err=True)
        return
    _print_link(root, name)
    if len(before) == 1:
        click.echo(f"From now on, {before[0]} signs in with that name and the password.", err=True)


def _print_link(root: str, name: str) -> None:
    from indexer.admin.accounts import password_link

    click.echo((root.rstrip("/") or "http://127.0.0.1:8080") + password_link(Home.locate(), name))
    click.echo(f"Send this link to {name}. It works once, within 7 days.", err=True)
    if not root:
        click.echo("If the server has another address, change the link, or set web.public_url.", err=True)


@account.command()
@click.argument("name")
def reset(name: str) -> None:
    """Print a new link by which NAME chooses a password. Until then, the old password works."""
    _print_link(read_settings().web.public_url, name)


@account.command()
@click.argument("name")
@click.option("--role", type=_ROLE, help="The new role.")
@click.option("--site", "sites", metavar="URL", multiple=True, help="Replaces all their sites.")
@click.option("--all-sites", is_flag=True, help="Let a reader see all private pages.")
def change(name: str, role: str | None, sites: tuple[str, ...], all_sites: bool) -> None:
    """Change an account's role or sites. It takes effect at once."""
    from indexer.admin import accounts

    if not (role or sites or all_sites) or (sites and all_sites):
        raise click.UsageError("Give --role, or one of --site and --all-sites.")
    before = accounts.find_account(Home.locate(), name)
    role = role or before.role
    sites = sites or (() if all_sites or role == "admin" else before.sites)
    revoked = accounts.change_account(Home.locate(), name, role, sites)
    click.echo(f"{name} is now {role_in_words(role, sites)}.{revoked_in_words(revoked)}")


@account.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove an account, sign it out, and revoke the tokens that it made."""
    from indexer.admin.accounts import remove_account

    revoked = remove_account(Home.locate(), name)
    click.echo(f"The account {name} is removed.{revoked_in_words(revoked)}")


@click.group(invoke_without_command=True)
@click.pass_context
def token(context: click.Context) -> None:
    """List the tokens that let programs read private pages or push changes, or add or revoke one."""
    if context.invoked_subcommand is None:
        context.invoke(list_tokens)


@token.command("list")
@json_option
def list_tokens(as_json: bool) -> None:
    """List the tokens, and when each was last used."""
    from indexer.admin import tokens

    rows, lines = [], []
    for each, works in tokens.list_tokens(Home.locate(), read_settings().web):
        maker = each.maker.name if each.maker else None
        rows.append(
            {"name": each.name, "scope": each.scope, "sites": each.sites, "made_by": maker}
            | {"made_at": each.made_at, "used_at": each.used_at, "works": works}
        )
        used = f"used {local_time(each.used_at)}" if each.used_at else "never used"
        stopped = "" if works else f" (stopped: {maker} has lost these rights)"
        lines.append(f"{each.name:<24}  {each.scope:<5}  {used:<21}  {sites_in_words(each.sites)}{stopped}")
    show(rows, as_json, lines, "There are no tokens. `scavo token add NAME --scope read` makes one.")


@token.command("add")
@click.argument("name")
@click.option(
    "--scope",
    type=click.Choice(["read", "write"]),
    default="read",
    show_default=True,
    help="read sees private pages; write also changes pages.",
)
@click.option("--site", "sites", metavar="URL", multiple=True, help="Only this site or folder. Default: all.")
def add_token(name: str, scope: str, sites: tuple[str, ...]) -> None:
    """Make a token, and print it. It cannot be shown again."""
    from indexer.admin import tokens

    click.echo(tokens.add_token(Home.locate(), name, scope, sites))


@token.command()
@click.argument("name")
def revoke(name: str) -> None:
    """Revoke a token. It stops working at once."""
    from indexer.admin.tokens import revoke_token

    revoke_token(Home.locate(), name)
    click.echo(f"The token {name} is revoked.")


@click.command()
@click.argument("text", default="")
@click.option(
    "--who", metavar="NAME", default="", help="Only the changes by this person, or by 'token NAME'."
)
@limit_option(50)
@json_option
def audit(text: str, who: str, limit: int, as_json: bool) -> None:
    """Show who changed what, the newest first. With TEXT, show only the entries that hold it."""
    from indexer.admin.audit import entries

    found = entries(open_store(), limit, who=who, text=text)
    lines = (
        f"{local_time(entry.at)}  {entry.who:<16}  {entry.via:<8}  {entry.what}  {entry.url}".rstrip()
        for entry in found
    )
    show(found, as_json, lines, "Nothing like that is in the log." if text or who else "The log is empty.")
