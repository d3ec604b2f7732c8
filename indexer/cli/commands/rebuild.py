"""`scavo rebuild`"""

import time

import click


@click.command("rebuild")
def command() -> None:
    """Make a new index from the stored pages, with no network.

    The old index answers searches until the new one is complete.
    """
    from indexer.config.home import Home
    from indexer.indexing.update import rebuild

    started = time.monotonic()
    count = rebuild(Home.locate())
    click.echo(f"Indexed {count:,} page{'s' * (count != 1)} in {time.monotonic() - started:.1f} s.")
