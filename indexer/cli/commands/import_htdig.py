"""`scavo import-htdig`"""

from pathlib import Path

import click


@click.command("import-htdig")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--print", "only_print", is_flag=True, help="Print the settings, and write nothing.")
@click.option("--force", is_flag=True, help="Replace scavo.toml and the word lists if they exist.")
def command(file: Path, only_print: bool, force: bool) -> None:
    """Turn an htdig.conf into scavo.toml."""
    from indexer.config.home import Home
    from indexer.htdig.importer import translate, write

    home = Home.locate()
    files, left_out, to_do = translate(home, file)
    if only_print:
        click.echo(files[home.settings_file], nl=False)
    else:
        write(home, files, force)
        click.echo("\n".join(f"Wrote {written}." for written in files))
    if left_out:
        click.echo("\n  ".join(["Not carried over:", *left_out]), err=only_print)
    if not only_print:
        click.echo("\n".join([*to_do, "`scavo crawl` now crawls the start URLs."]))
