"""The tables of pings: the pages that a program has reported as changed, and the keys of IndexNow."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, Table, Text

from indexer.store.tables import Id, metadata

pings = Table(
    "pings",
    metadata,
    Column("page_id", BigInteger, primary_key=True),
    Column("key_id", BigInteger, primary_key=True),  # 0 if a token sent it, 1 for a page's image
    Column("origin", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("asked_at", Double, nullable=False),
    Column("due_at", Double, nullable=False),
    Column("tries", Integer, nullable=False),  # the runs that have taken it
    Index("pings_by_due", "due_at"),
)

indexnow_keys = Table(
    "indexnow_keys",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),  # see indexer.store.pings.Key
    Column("origin", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("location", Text, nullable=False),
    Column("is_valid", Boolean),  # null until its file has been asked for
    Column("needs_check", Boolean, nullable=False),
    Column("checked_at", Double, nullable=False),  # or when the check was asked for
    Column("booked_until", Double, nullable=False),  # its pings have used up its allowance until then
)
