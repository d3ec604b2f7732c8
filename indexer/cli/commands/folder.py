"""`scavo folder`"""

from pathlib import Path

import click


@click.command("folder")
@click.argument(
    "paths",
    metavar="PATH...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
@click.option("--url", help="Where the folder is published. Results then point there, and are public.")
@click.option(
    "--public", is_flag=True, help="Without --url: let everyone find and open the files through Scavo."
)
def command(paths: list[Path], url: str | None, public: bool) -> None:
    """Index local folders."""
    from indexer.config.home import Home
    from indexer.jobs.folders import index_folder

    home = Home.locate()
    for path in paths:
        read, searchable = index_folder(home, path, url, public)
        click.echo(f"Read {read:,} files of {path}. Searchable in {home.path}: {searchable:,}.", err=True)
