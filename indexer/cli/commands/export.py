"""`scavo export`"""

import sys
from pathlib import Path

import click

from indexer.cli.data_folder import open_existing_store, read_settings
from indexer.errors import ScavoError


@click.command("export")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path), default="-")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["jsonl", "csv"], case_sensitive=False),
    help="Default: csv if FILE ends in .csv, else jsonl.",
)
@click.option("--under", metavar="URL", multiple=True, help="Only this site, or this page and its subtree.")
@click.option("--private", is_flag=True, help="Include private pages.")
def command(file: Path, file_format: str | None, under: tuple[str, ...], private: bool) -> None:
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
    click.echo(f"Exported {count:,} page{'s' * (count != 1)}.", err=True)
