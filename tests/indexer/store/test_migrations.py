"""A store of any earlier revision becomes today's."""

import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from indexer.errors import ScavoError
from indexer.store import database
from indexer.store.database import Store
from indexer.store.migrations import upgrade
from indexer.store.tables import REVISION, metadata
from tests.support.loopback import page


def test_the_migrations_arrive_at_todays_tables(scavo):
    scavo.home.create()
    engine = create_engine(f"sqlite:///{scavo.home.store_file}")
    with engine.begin() as connection:
        upgrade(connection)
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == REVISION
        assert compare_metadata(context, metadata) == []
    engine.dispose()
    scavo.index({"/": page("Fees")})
    assert scavo.found("fees") == {"/"}


def test_a_new_store_is_stamped_so_that_migrations_can_go_on_from_it(scavo, monkeypatch):
    scavo.index({"/": page("Fees")})
    monkeypatch.setattr(database, "REVISION", "the next")
    scavo.index({"/new": page("New fees")})
    assert scavo.found("fees") == {"/", "/new"}


def test_a_store_of_a_later_scavo_is_refused(scavo):
    Store(scavo.home).close()
    with closing(sqlite3.connect(scavo.home.store_file)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ScavoError, match="later Scavo"):
        Store(scavo.home)
