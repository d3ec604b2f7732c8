"""`scavo password`"""

import sys

import click


@click.command("password")
def command() -> None:
    """Set the admin's password, and sign everyone out.

    It is asked for on a terminal, and otherwise read from standard input.
    """
    from indexer.admin.accounts import set_password
    from indexer.config.home import Home

    if sys.stdin.isatty():
        password = click.prompt("New password", hide_input=True, confirmation_prompt=True)
    else:
        password = sys.stdin.readline().removeprefix("\ufeff").rstrip("\r\n")
    set_password(Home.locate(), password)
    click.echo("The password is set. Sign in at /admin.")
