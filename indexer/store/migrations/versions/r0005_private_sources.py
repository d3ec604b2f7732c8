"""Records whose credentials fetched a page, and samples by which a renamed subfolder is recognised."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("pages", sa.Column("credentials_of", sa.Text, nullable=False, server_default=""))
    op.create_table(
        "hidden_subfolders",
        sa.Column("path", sa.Text, primary_key=True),
        sa.Column("sample", sa.JSON, nullable=False),
    )
