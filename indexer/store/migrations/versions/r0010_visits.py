"""Counts searches for each site, adds clicks, and notes that mail could not be sent."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    # The key changes, and SQLite can only do that with a new table.
    op.execute("CREATE TABLE earlier_queries AS SELECT * FROM queries")
    op.drop_table("queries")
    op.create_table(
        "queries",
        sa.Column("day", sa.Integer, primary_key=True),
        sa.Column("query", sa.Text, primary_key=True),
        sa.Column("place", sa.Text, primary_key=True, server_default=""),
        sa.Column("private", sa.Boolean, primary_key=True, server_default="0"),
        sa.Column("searches", sa.Integer, nullable=False),
        sa.Column("misses", sa.Integer, nullable=False),
        sa.Column("filtered", sa.Integer, nullable=False, server_default="0"),
        sa.Column("elsewhere", sa.Integer, nullable=False, server_default="0"),
        sa.Column("shown", sa.Integer, nullable=False, server_default="0"),
        sqlite_with_rowid=False,
    )
    columns = "day, query, searches, misses"
    op.execute(f"INSERT INTO queries ({columns}) SELECT {columns} FROM earlier_queries")
    op.drop_table("earlier_queries")
    op.create_table(
        "clicks",
        sa.Column("day", sa.Integer, primary_key=True),
        sa.Column("query", sa.Text, primary_key=True),
        sa.Column("place", sa.Text, primary_key=True),
        sa.Column("private", sa.Boolean, primary_key=True),
        sa.Column("url", sa.Text, primary_key=True),
        sa.Column("rank", sa.Integer, primary_key=True),
        sa.Column("url_place", sa.Text, nullable=False),
        sa.Column("clicks", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "mail_failure",
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("problem", sa.Text, nullable=False),
        sa.Column("tries", sa.Integer, nullable=False),
    )
