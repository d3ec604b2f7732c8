"""Gives tables and columns the names that the code has for them."""

from alembic import op

revision = "0002"
down_revision = "0001"

TABLES = {
    "backlog": "outbox",
    "listings": "sitemaps",
    "seats": "slots",
    "stops": "skip_reasons",
    "tallies": "counters",
    "templates": "boilerplate",
    "withheld": "pending_changes",
}
COLUMNS = [
    ("boilerplate", "template", "packed"),
    ("frontier", "strays", "off_topic_hops"),
    ("frontier", "trail", "redirect_chain"),
    ("hosts", "asker", "lock_owner"),
    ("pages", "haste", "revisit_level"),
    ("pages", "recipe", "extractor_version"),
]


def upgrade() -> None:
    for old, new in TABLES.items():
        op.rename_table(old, new)
    for table, old, new in COLUMNS:
        op.alter_column(table, old, new_column_name=new)
    for name, columns in (("crawl", ["crawl_id", "hold_id"]), ("hold", ["hold_id"])):
        op.drop_index(f"withheld_by_{name}")
        op.create_index(f"pending_changes_by_{name}", "pending_changes", columns)
