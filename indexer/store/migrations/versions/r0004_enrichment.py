"""Adds the queue of background work, the pages' vectors, and the text of scans."""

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
    op.add_column("pages", sa.Column("scans_id", sa.BigInteger))
    op.add_column("pages", sa.Column("scan_count", sa.Integer))
    op.create_index("pages_by_scans", "pages", ["scans_id"], sqlite_where=sa.text("scans_id IS NOT NULL"))
    op.create_table(
        "scan_texts",
        sa.Column("scans_id", sa.BigInteger, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("tool", sa.Text, primary_key=True),
        sa.Column("image", sa.BigInteger),
        sa.Column("lacking", sa.Text, nullable=False),
        sa.Column("problem", sa.Text, nullable=False),
        sa.Column("read_at", sa.Double, nullable=False),
        sa.Column("unused_since", sa.Double),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_index("scan_texts_by_image", "scan_texts", ["image"])
