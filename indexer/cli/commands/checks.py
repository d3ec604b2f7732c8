"""`scavo checks`"""

import click

from indexer.config.home import Home


@click.group("checks", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Try the standing checks; the exit status is 1 if any fails."""
    if context.invoked_subcommand is None:
        from indexer.admin.checks import try_checks
        from indexer.search.searcher import Searcher

        verdicts = try_checks(Searcher(Home.locate()))
        lines = [f"{'ok    ' if verdict.passed else 'FAILED'}  {verdict}" for verdict in verdicts]
        click.echo("\n".join(lines) or "There are no checks. `scavo checks add QUERY URL` adds one.")
        context.exit(not all(verdict.passed for verdict in verdicts))


@command.command()
@click.argument("query")
@click.argument("url")
@click.option("--top", type=click.IntRange(1, 100), default=3, show_default=True)
def add(query: str, url: str, top: int) -> None:
    """Check after each crawl that QUERY shows URL among the first results."""
    from indexer.admin.checks import set_check

    set_check(Home.locate(), query, url, top)


@command.command()
@click.argument("query")
@click.argument("url")
def remove(query: str, url: str) -> None:
    """Stop checking that."""
    from indexer.admin.checks import set_check

    set_check(Home.locate(), query, url, None)
