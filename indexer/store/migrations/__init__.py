"""Brings an older store to today's revision with Alembic."""

from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection

from indexer.errors import ScavoError

_ENVIRONMENT = """
from alembic import context
context.configure(context.config.attributes["connection"])
context.run_migrations()
"""


def upgrade(connection: Connection, target: str = "head") -> None:
    """Runs the missing migrations inside the caller's transaction, so that all of them happen or none."""
    # Alembic wants its scripts in a folder, and under scrapyd they lie in a zipped egg.
    with TemporaryDirectory() as folder:
        Path(folder, "env.py").write_text(_ENVIRONMENT)
        Path(folder, "versions").mkdir()
        for script in files("indexer.store.migrations.versions").iterdir():
            if script.name.startswith("r") and script.name.endswith(".py"):
                Path(folder, "versions", script.name).write_bytes(script.read_bytes())
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", folder.replace("%", "%%"))
        try:
            command.upgrade(config, target)
        except CommandError as error:
            raise ScavoError(f"The store was written by a later Scavo; upgrade this one. ({error})") from None
