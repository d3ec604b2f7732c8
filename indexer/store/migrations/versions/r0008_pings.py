"""Adds the queue of pings, the keys of IndexNow, and an index of pushed documents."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_index("pages_by_source", "pages", ["source"], sqlite_where=sa.text("source = 'push'"))
    op.create_table(
        "pings",
        sa.Column("page_id", sa.BigInteger, primary_key=True),
        sa.Column("key_id", sa.BigInteger, primary_key=True),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("asked_at", sa.Double, nullable=False),
        sa.Column("due_at", sa.Double, nullable=False),
        sa.Column("tries", sa.Integer, nullable=False),
    )
    op.create_index("pings_by_due", "pings", ["due_at"])
    op.create_table(
        "indexnow_keys",
        sa.Column(
            "id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False
        ),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("location", sa.Text, nullable=False),
        sa.Column("is_valid", sa.Boolean),
        sa.Column("needs_check", sa.Boolean, nullable=False),
        sa.Column("checked_at", sa.Double, nullable=False),
        sa.Column("booked_until", sa.Double, nullable=False),
    )
