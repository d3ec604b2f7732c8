"""Adds the dates that feeds and sitemaps give to pages."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "listed_dates",
        sa.Column(
            "page_id",
            sa.BigInteger().with_variant(sa.Integer, "sqlite"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("date", sa.BigInteger, nullable=False),
        sa.Column("from_feed", sa.Boolean, nullable=False),
    )
