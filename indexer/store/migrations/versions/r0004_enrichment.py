"""Adds the queue of background work, and the pages' vectors."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "enrichments",
        sa.Column("task", sa.Text, primary_key=True),
        sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("priority", sa.Integer, nullable=False),
        sa.Column("holder", sa.Integer),
    )
    op.create_index("enrichments_in_order", "enrichments", ["task", "holder", "priority"])
    op.create_table(
        "enrichment_tools",
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("tool", sa.Text, nullable=False),
        sa.Column("problem", sa.Text, nullable=False),
    )
    op.create_table(
        "vectors",
        sa.Column(
            "digest",
            sa.BigInteger().with_variant(sa.Integer, "sqlite"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("page_id", sa.BigInteger, nullable=False),
        sa.Column("hashes", sa.LargeBinary, nullable=False),
        sa.Column("spans", sa.LargeBinary, nullable=False),
        sa.Column("components", sa.LargeBinary, nullable=False),
    )
    op.create_index("vectors_by_page", "vectors", ["page_id"])
