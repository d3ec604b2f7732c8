"""Brings an older store to today's revision with Alembic."""

from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from alembic.config import Config
from alembic.runtime.environment import EnvironmentContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import Connection

from indexer.errors import ScavoError


def upgrade(connection: Connection, target: str = "head") -> None:
    # Alembic wants its scripts in a folder, and under scrapyd they lie in a zipped egg.
    with TemporaryDirectory() as folder:
        for script in files("indexer.store.migrations.versions").iterdir():
            if script.name.startswith("r") and script.name.endswith(".py"):
                Path(folder, script.name).write_bytes(script.read_bytes())
        scripts = ScriptDirectory(folder, version_locations=[folder])
        with EnvironmentContext(
            Config(), scripts, fn=lambda heads, _: scripts._upgrade_revs(target, heads)
        ) as environment:
            environment.configure(connection, render_as_batch=True)
            try:
                environment.run_migrations()
            except CommandError as error:
                raise ScavoError(
                    f"The store was written by a later Scavo; upgrade this one. ({error})"
                ) from None
