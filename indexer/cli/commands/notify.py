"""`scavo notify`"""

import click

from indexer.cli.data_folder import open_store, read_settings


@click.command("notify")
@click.option("--dry-run", is_flag=True, help="Print the digests, and send nothing.")
@click.option("--again", is_flag=True, help="Include owners who have been told all of it lately.")
def command(dry_run: bool, again: bool) -> None:
    """Mail each owner one digest of stale pages, broken links, held crawls and failed checks."""
    from indexer.admin.mail import due_digests, require_mail, send_digests
    from indexer.config.home import Home

    settings = read_settings()
    if not dry_run:
        require_mail(Home.locate(), settings)
    store, is_quiet = open_store(), True
    for line in (
        (
            f"To: {digest.address}\nSubject: {digest.subject}\n\n{digest.text}"
            for digest in due_digests(store, settings, again)
        )
        if dry_run
        else (f"Sent to {address}." for address in send_digests(store, settings, again))
    ):
        click.echo(line)
        is_quiet = False
    if is_quiet:
        click.echo("No owner has anything new to hear.")
