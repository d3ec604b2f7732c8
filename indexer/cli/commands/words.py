"""`scavo words`"""

from pathlib import Path

import click


@click.command("words")
@click.argument("kind", type=click.Choice(["synonyms", "common"]))
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--clear", is_flag=True, help="Remove the list.")
def command(kind: str, file: Path | None, clear: bool) -> None:
    """Print the synonyms or the common words, or replace them with those of FILE."""
    from indexer.admin.tuning import set_word_list, word_list
    from indexer.config.home import Home
    from indexer.config.settings import read_text

    if file:
        if not (text := read_text(file) or "").strip():
            raise click.UsageError(f"{file} is empty. To remove the list, use --clear.")
        set_word_list(Home.locate(), kind, text)
    elif clear:
        set_word_list(Home.locate(), kind, "")
    click.echo(word_list(Home.locate(), kind), nl=False)
