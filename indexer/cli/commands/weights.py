"""`scavo weights`"""

import click


@click.command("weights")
@click.argument("changes", metavar="[NAME=NUMBER]...", nargs=-1)
@click.option("--reset", is_flag=True, help="Put every weight back to its default.")
def command(changes: tuple[str, ...], reset: bool) -> None:
    """Show or set the ranking's weights. They take effect at once.

    `title=12` sets one, and `title=` puts it back to its default.
    """
    from indexer.admin.tuning import reset_weights, set_weights, weights
    from indexer.config.home import Home
    from indexer.config.settings import load_settings

    home = Home.locate()
    if bare := [change for change in changes if "=" not in change]:
        raise click.UsageError(f"Write a weight as NAME=NUMBER, not {bare[0]!r}.")
    if reset:
        reset_weights(home)
    if changes:
        set_weights(home, dict(change.split("=", 1) for change in changes))
    for weight in weights(load_settings(home)):
        changed = f" (default {weight.default:g})" if weight.value != weight.default else ""
        click.echo(f"{weight.name:<14}{weight.value:>7g}  {weight.help}{changed}")
