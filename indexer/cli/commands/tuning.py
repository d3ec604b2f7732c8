"""Commands that shape the results, and check the settings that do."""

from pathlib import Path

import click

from indexer.cli.data_folder import open_store, read_settings
from indexer.cli.options import refuse_options
from indexer.config.home import Home
from indexer.errors import ScavoError


@click.command()
@click.argument("query", required=False)
@click.argument("urls", metavar="[URL]...", nargs=-1)
@click.option("--words", "match", flag_value="words", help="Also for any query that has all these words.")
@click.option("--since", metavar="DATE", help="The first day, such as 2027-09-01.")
@click.option("--until", metavar="DATE", help="The last day.")
@click.option("--title", help="Show this title. The address then need not be indexed.")
@click.option("--text", help="Show this in place of the snippet.")
@click.option("--site", metavar="URL", help="Put them first only in searches of this site or folder.")
@click.option("--remove", is_flag=True, help="Remove these URLs from the query's pins, or all of them.")
def pin(query: str | None, urls: tuple[str, ...], remove: bool, **options: str | None) -> None:
    """Put pages first for a query, after those that it has already. With no arguments, list the pins."""
    from indexer.admin import tuning
    from indexer.admin.pin_states import NOT_INDEXED, PinState, pin_states
    from indexer.engines.registry import open_index

    given = {name: value for name, value in options.items() if value}
    if remove and query is not None and not given:
        tuning.unpin(Home.locate(), query, urls)
    elif urls and not remove:
        tuning.set_pin(Home.locate(), query or "", urls, **given)
    elif remove or given or query is not None:
        raise click.UsageError("Give a query with its URLs and options, or a query with --remove.")
    settings = read_settings()
    if urls and not remove:
        pins = pin_states(settings, open_index(Home.locate(), settings))
        states = {url: state for each in pins for url, state in each.states.items()}
        for url in urls:
            if states.get(url) == NOT_INDEXED:
                click.echo(
                    f"{url} is not indexed, and will not be shown until it is, or has a --title.", err=True
                )
    click.echo("\n".join(str(PinState(each, {})) for each in settings.pin) or "Nothing is pinned.")


@click.command()
@click.argument("kind", type=click.Choice(["synonyms", "common"]))
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--clear", is_flag=True, help="Remove the list.")
def words(kind: str, file: Path | None, clear: bool) -> None:
    """Print the synonyms or the common words, or replace them with those of FILE."""
    from indexer.admin.tuning import set_word_list, word_list
    from indexer.config.settings import read_text

    home = Home.locate()
    if file:
        refuse_options(("clear",), "goes with no FILE")
        if not (text := read_text(file) or "").strip():
            raise click.UsageError(f"{file} is empty. To remove the list, use --clear.")
        set_word_list(home, kind, text)
    elif clear:
        set_word_list(home, kind, "")
    click.echo(word_list(home, kind), nl=False)


@click.command()
@click.argument("changes", metavar="[NAME=NUMBER]...", nargs=-1)
@click.option("--reset", is_flag=True, help="Put every weight back to its default.")
@click.option(
    "--boost",
    "boosts",
    metavar="PLACE=FACTOR",
    multiple=True,
    help="Multiply the scores of a site, a folder or collection:NAME. 1 puts them back.",
)
def weights(changes: tuple[str, ...], reset: bool, boosts: tuple[str, ...]) -> None:
    """Show or set the ranking's weights. They take effect at once.

    `title=12` sets one, and `title=` puts it back to its default.
    """
    from indexer.admin import tuning
    from indexer.admin.boosts import empty_places, set_boost
    from indexer.engines.registry import open_index

    if malformed := [change for change in changes + boosts if "=" not in change]:
        raise click.UsageError(f"Write a weight as NAME=NUMBER, not {malformed[0]!r}.")
    if reset and (before := tuning.reset_weights(Home.locate())):
        click.echo(f"To undo this: scavo weights {' '.join(map('='.join, before.items()))}", err=True)
    if changes:
        tuning.set_weights(Home.locate(), dict(change.split("=", 1) for change in changes))
    for boost in boosts:
        set_boost(Home.locate(), *boost.rsplit("=", 1))
    settings = read_settings()
    for weight in tuning.weights(settings):
        changed = f" (default {weight.default:g})" if weight.value != weight.default else ""
        click.echo(f"{weight.name:<14}{weight.value:>7g}  {weight.help}{changed}")
    factors = settings.ranking.boosts
    empty = empty_places(open_index(Home.locate(), settings), settings) if boosts else []
    for place, factor in factors.items():
        note = " (no page lies there)" if place in empty else ""
        click.echo(f"{'raised' if factor > 1 else 'lowered':<14}{factor:>7g}  {place}{note}")


@click.group(invoke_without_command=True)
@click.pass_context
def checks(context: click.Context) -> None:
    """Try the standing checks; the exit status is 1 if any fails."""
    if context.invoked_subcommand is None:
        from indexer.admin.checks import run_checks
        from indexer.search.searcher import Searcher

        results = run_checks(Searcher(Home.locate()))
        lines = [f"{'ok    ' if result.passed else 'FAILED'}  {result}" for result in results]
        click.echo("\n".join(lines) or "There are no checks. `scavo checks add QUERY URL` adds one.")
        context.exit(0 if all(result.passed for result in results) else 1)


@checks.command()
@click.argument("query")
@click.argument("url")
@click.option("--top", type=click.IntRange(1, 100), default=3, show_default=True)
@click.option("--site", metavar="URL", default="", help="The check searches only this site or folder.")
def add(query: str, url: str, top: int, site: str) -> None:
    """Check after each change that QUERY shows URL among the first results."""
    from indexer.admin.checks import set_check

    set_check(Home.locate(), query, url, top, site)


@checks.command()
@click.argument("query")
@click.argument("url")
@click.option("--site", metavar="URL", default="", help="The check searches only this site or folder.")
def remove(query: str, url: str, site: str) -> None:
    """Stop checking that QUERY shows URL."""
    from indexer.admin.checks import set_check

    set_check(Home.locate(), query, url, None, site)


@checks.command("from-clicks")
@click.option("--days", type=click.IntRange(1, 90), default=30, show_default=True)
@click.option("--site", metavar="URL", default="", help="Only this site or folder.")
def from_clicks(days: int, site: str) -> None:
    """Add checks that the most clicked results keep their places."""
    from indexer.admin.checks import add_from_clicks
    from indexer.admin.query_reports import QueryReport
    from indexer.search.searcher import Searcher

    home = Home.locate()
    added = add_from_clicks(home, Searcher(home), QueryReport(open_store(), days, site).clicked, site)
    click.echo("\n".join(map(str, added)) or "No clicked result needs a new check.")


@click.command()
@click.option("--reference", is_flag=True, help="Print every setting with its default and meaning instead.")
def settings(reference: bool) -> None:
    """Check scavo.toml and the word lists, and name what is wrong."""
    from indexer import operator_files
    from indexer.config.reference import settings_reference
    from indexer.config.settings import read_text
    from indexer.extract.named_fields import check_selectors
    from indexer.query.wordlists import check_synonyms_take_effect
    from indexer.search.searcher import SearchSettings

    if reference:
        click.echo(settings_reference(), nl=False)
        return
    home = Home.locate()
    if problems := operator_files.problems(home):
        raise ScavoError("\n".join(problems))
    loaded = SearchSettings(home)
    check_selectors(loaded.settings)
    check_synonyms_take_effect(read_text(home.synonyms_file) or "")
    state = "is in order" if home.settings_file.exists() else "does not exist, so the defaults hold"
    click.echo(f"{home.settings_file} {state}.")
    click.echo(f"Entries with synonyms: {len(loaded.synonyms):,}")
    if loaded.common_words is not None:
        click.echo(f"Common words: {' '.join(sorted(loaded.common_words))}")
