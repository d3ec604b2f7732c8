"""Adds thumbnails, and which image each page has."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("pages", sa.Column("image_id", sa.BigInteger))
    op.create_index("pages_by_image", "pages", ["image_id"], sqlite_where=sa.text("image_id IS NOT NULL"))
    op.create_table(
        "thumbnails",
        sa.Column(
            "id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False
        ),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("addresses", sa.LargeBinary, nullable=False),
        sa.Column("private", sa.Boolean, nullable=False, server_default="0"),
        sa.Column("audience", sa.Text, nullable=False, server_default=""),
        sa.Column("hidden_because", sa.Text, nullable=False, server_default=""),
        sa.Column("crawl_id", sa.BigInteger),
        sa.Column("due_at", sa.Double, nullable=False, server_default="0"),
        sa.Column("problem", sa.Text, nullable=False, server_default=""),
        sa.Column("etag", sa.Text),
        sa.Column("last_modified", sa.Text),
        sa.Column("digest", sa.BigInteger),
        sa.Column("webp", sa.LargeBinary),
    )
