"""`scavo queries`"""

import click

from indexer.cli.data_folder import open_store


@click.command("queries")
@click.option("--no-result", is_flag=True, help="Only those that found nothing.")
@click.option("--days", type=click.IntRange(1, 90), default=30, show_default=True)
@click.option("--csv", "is_csv", is_flag=True, help="Print all of them as CSV.")
@click.option("--forget", is_flag=True, help="Delete all counts.")
@click.option("--on/--off", "is_on", default=None, help="Start or stop counting.")
def command(no_result: bool, days: int, is_csv: bool, forget: bool, is_on: bool | None) -> None:
    """Show what visitors search for most."""
    from indexer.admin.query_log import as_csv, commonest, forget_queries, set_counting
    from indexer.config.home import Home

    home = Home.locate()
    if is_on is not None:
        set_counting(home, is_on)
        click.echo(f"Queries are {'now' if is_on else 'no longer'} counted.")
    if forget:
        forget_queries(open_store())
        click.echo("The counts are deleted.")
    if is_on is None and not forget:
        rows = commonest(open_store(), days, no_result, None if is_csv else 50)
        lines = [f"{row.misses if no_result else row.searches:>7,}  {row.query}" for row in rows]
        click.echo(as_csv(rows) if is_csv else "\n".join(lines) or "No queries were counted.", nl=not is_csv)
