"""Commands that look after the data folder, export it, and mail the sites' owners."""

import sys
import time
from pathlib import Path

import click

from indexer.admin.wording import counted
from indexer.cli.data_folder import open_existing_store, open_store, read_settings
from indexer.config.home import Home
from indexer.errors import ScavoError


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path | None) -> None:
    """Save the stored pages and your settings in one zip file, even during a crawl.

    With no FILE, it goes into `backups` in the data folder.
    """
    from indexer.admin.backup import back_up

    made = back_up(open_existing_store("back up"), file)
    click.echo(f"Wrote {made} ({made.stat().st_size / 1e6:,.1f} MB).")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Go back to a backup, and rebuild the index. What is there now is backed up first.

    Pages that are private or excluded today stay so.
    """
    from indexer.admin.restore import restore

    done = restore(Home.locate(), file)
    click.echo(f"Restored {counted(done.searchable, 'searchable page')}.")
    if done.previous:
        click.echo(f"What was there before is kept in {done.previous}.")
    if done.unused_settings:
        click.echo(
            "scavo.toml stays as it was, since the backup's would show pages to more people. "
            f"The backup's is in {done.unused_settings}."
        )
    for kept, mistake in done.unused_files.items():
        click.echo(f"One of the backup's files is not in use, and is in {kept}. Its mistake: {mistake}")
    if done.accounts:
        click.echo(
            f"Added {counted(done.accounts, 'account')}, without passwords or tokens. "
            "`scavo account reset NAME` prints a link for each."
        )
    for url in done.exclusions:
        click.echo(f"{url} stays excluded. `scavo exclude --lift` brings its pages back.")


@click.command()
@click.argument("url", required=False)
def rebuild(url: str | None) -> None:
    """Make a new index from the stored pages, with no network.

    The old index answers searches until the new one is complete. With a URL, only apply changed settings to the pages
    under it, which is quicker.
    """
    from indexer.indexing import update
    from indexer.urls.subtrees import typed_subtree

    started = time.monotonic()
    if url:
        count = update.apply_settings(
            open_existing_store("rebuild from"), read_settings(), typed_subtree(url)
        )
        click.echo(f"Read {counted(count, 'stored page')} again in {time.monotonic() - started:.1f} s.")
        return
    count = update.rebuild(open_existing_store("rebuild from"), read_settings())
    click.echo(f"Indexed {counted(count, 'page')} in {time.monotonic() - started:.1f} s.")


@click.command()
def compact() -> None:
    """Drop deleted pages and unused words from the index, and shrink the store."""
    from indexer.admin.backup import compact, disk_use

    store, settings = open_existing_store("compact"), read_settings()
    before = disk_use(store, settings)
    count = compact(store, settings)
    after = disk_use(store, settings)
    click.echo(f"From {before / 1e6:,.1f} MB to {after / 1e6:,.1f} MB. Searchable pages: {count:,}.")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path), default="-")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["jsonl", "csv"], case_sensitive=False),
    help="Default: csv if FILE ends in .csv, else jsonl.",
)
@click.option("--under", metavar="URL", multiple=True, help="Only this site, or this page and its subtree.")
@click.option("--private", is_flag=True, help="Include private pages.")
def export(file: Path, file_format: str | None, under: tuple[str, ...], private: bool) -> None:
    """Write the searchable pages to FILE, or to standard output, as JSON Lines or CSV."""
    from indexer.admin.export import export

    store, settings = open_existing_store("export"), read_settings()
    as_csv = (file_format or file.suffix.lower()[1:]) == "csv"
    if str(file) == "-":
        with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False) as output:
            count = export(store, settings, output, as_csv, under, private)
    else:
        # An earlier export stays until this one is whole. Excel needs the byte order mark.
        draft = file.with_name(f".{file.name}.part") if file.is_file() or not file.exists() else file
        try:
            with draft.open("w", encoding="utf-8-sig" if as_csv else "utf-8", newline="") as output:
                count = export(store, settings, output, as_csv, under, private)
            if draft != file:
                draft.replace(file)
        except OSError as error:
            raise ScavoError(f"Cannot write {file}: {error.strerror}.") from None
        finally:
            if draft != file:
                draft.unlink(missing_ok=True)
    click.echo(f"Exported {counted(count, 'page')}.", err=True)


@click.command()
@click.option("--dry-run", is_flag=True, help="Print the digests, and send nothing.")
@click.option("--again", is_flag=True, help="Include owners who have been told all of it lately.")
def notify(dry_run: bool, again: bool) -> None:
    """Mail each owner one digest of stale pages, broken links, held crawls and failed checks."""
    from indexer.admin.mail import due_digests, send_digests

    settings = read_settings()
    if not (dry_run or settings.mail.host):
        raise ScavoError(
            f"Mail is off. Set `host` and `sender` under [mail] in {Home.locate().settings_file}."
        )
    store = open_store()
    digests = due_digests(store, settings, again)
    if not digests:
        click.echo("No owner has anything new to hear.")
    elif dry_run:
        for digest in digests:
            click.echo(f"To: {digest.address}\nSubject: {digest.subject}\n\n{digest.text}")
    else:
        for address in send_digests(store, settings.mail, digests):
            click.echo(f"Sent to {address}.")


@click.command()
@click.option("--store", metavar="URL", help="An empty PostgreSQL database, as postgresql://user@host/name.")
@click.option("--index", metavar="URL", help="An unused OpenSearch alias, as https://host:9200/name.")
def move(store: str | None, index: str | None) -> None:
    """Move the store to PostgreSQL, the index to OpenSearch, or both, with no new crawl.

    The URLs are saved in scavo.toml once everything is there. With no options, SCAVO_STORE_URL and
    SCAVO_INDEX_URL say where to, which keeps passwords out of that file and of the list of processes.
    """
    from indexer.cluster.move import move

    home = Home.locate()
    done = move(home, {part: url for part, url in (("store", store), ("index", index)) if url})
    for part, place in done.places.items():
        old = home.store_file if part == "store" else home.index_path
        click.echo(f"The {part} is now {place}. {old} is no longer used, and can be deleted.")
    click.echo(f"Searchable pages: {done.searchable:,}.")
    if not (store or index):
        click.echo("Restart the server with the same variables, and set them for every command.")
