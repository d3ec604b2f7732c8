"""Opens the data folder's store and settings for a command. As in the commands, the imports wait until then."""

from typing import TYPE_CHECKING

import click

from indexer.config.home import Home
from indexer.errors import ScavoError

if TYPE_CHECKING:
    from indexer.config.settings import Settings
    from indexer.search.searcher import Searcher
    from indexer.store.database import Store


def read_settings() -> "Settings":
    from indexer.config.settings import load_settings

    return load_settings(Home.locate())


def check_before_starting() -> None:
    """Raises what would stop the crawler or the server, before this process starts them."""
    from indexer.store.sqlite_needs import check_disk, check_version

    if not read_settings().store.url:
        check_version()
        check_disk(Home.locate().store_file)


def check_before_reading() -> None:
    """As `check_before_starting`, for a command that crawls or reads a folder."""
    from indexer.config.no_effect import check_site_rules

    check_before_starting()
    check_site_rules(Home.locate())


def recover_if_needed(home: Home) -> None:
    """Finishes an interrupted operation and applies changed rules, so that no command sees pages that it should not."""
    from indexer.processes.operations import needs_recovery

    if needs_recovery(home):
        from indexer.admin.recovery import recover

        recover(home)


def upgrade_index() -> None:
    from indexer.indexing.update import update

    click.echo(
        "The index is from another version of Scavo. Building it again from the stored pages.", err=True
    )
    # Unlike `rebuild`, this has nothing to do if the worker has been quicker.
    update(open_existing_store("rebuild from"), read_settings())


def apply_field_rules(searcher: "Searcher") -> None:
    """Reads the stored pages again if the rules for named fields have changed, and no worker has done so yet."""
    if searcher.index().layout not in (None, searcher.settings().layout()):
        from indexer.indexing.update import update

        click.echo("The rules for named fields have changed. Reading the stored pages again.", err=True)
        update(open_existing_store("read again"), searcher.settings())


def open_store() -> "Store":
    """Opens the store until the command ends, and creates it if there is none."""
    from indexer.store.database import Store

    return click.get_current_context().with_resource(Store(Home.locate()))


def open_existing_store(purpose: str) -> "Store":
    """Like `open_store`, but refuses an empty data folder, and creates nothing in it."""
    from indexer.store.presence import has_stored

    home = Home.locate()
    if not has_stored(home):
        raise ScavoError(f"Nothing has been crawled into {home.path}, so there is nothing to {purpose}.")
    return open_store()
