"""`scavo settings`"""

import click


@click.command("settings")
@click.option("--reference", is_flag=True, help="Print every setting with its default and meaning instead.")
def command(reference: bool) -> None:
    """Check scavo.toml and the word lists, and name what is wrong."""
    from indexer.config.home import Home
    from indexer.config.reference import settings_reference
    from indexer.search.searcher import SearchSettings

    if reference:
        click.echo(settings_reference(), nl=False)
        return
    home = Home.locate()
    rules = SearchSettings(home)
    state = "is in order" if home.settings_file.exists() else "does not exist, so the defaults hold"
    click.echo(f"{home.settings_file} {state}.")
    click.echo(f"Entries with synonyms: {len(rules.synonyms):,}")
    if rules.common_words is not None:
        click.echo(f"Common words: {' '.join(sorted(rules.common_words))}")
