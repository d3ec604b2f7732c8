"""The store's tables as they are today. A change here needs a migration, and a new REVISION."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    true,
)

REVISION = "0010"

metadata = MetaData()
# In SQLite only a primary key of type INTEGER is the row's own id; that type holds 64 bits there.
Id = BigInteger().with_variant(Integer, "sqlite")

pages = Table(
    "pages",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),  # indexer.urls.identity.page_id
    Column("url", Text, nullable=False),
    Column("host", Text, nullable=False),
    Column("state", Text, nullable=False, server_default="absent"),  # see indexer.model.page.Page
    Column("source", Text, nullable=False, server_default="crawl"),
    Column("file", Text),
    Column("changed_by", BigInteger),
    Column("removed_at", Double),
    # What today's rules say of it.
    Column("private", Boolean, nullable=False, server_default="0"),
    Column("audience", Text, nullable=False, server_default=""),
    Column("hidden_because", Text, nullable=False, server_default=""),
    # The last fetch.
    Column("outcome", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("status", Integer),
    Column("visited_at", Double, nullable=False),
    # The stored copy.
    Column("redirect_id", BigInteger),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("robots", Text, nullable=False, server_default=""),
    Column("fetched_privately", Boolean, nullable=False, server_default="0"),
    Column("credentials_of", Text, nullable=False, server_default=""),
    Column("expires_at", Double),
    Column("text_digest", BigInteger),
    Column("content_type", Text),
    Column("size", BigInteger),
    Column("date", BigInteger),
    Column("extractor_version", BigInteger),
    Column("digest", BigInteger),  # set on searchable pages alone; the id of their document in the index
    Column("scans_id", BigInteger),
    Column("scan_count", Integer),
    Column("image_id", BigInteger),
    Column("canonical_id", BigInteger),
    Column("hints", LargeBinary),
    Column("shell", Boolean, nullable=False, server_default="0"),  # scripts, and next to no text
    # Written by `revisits`: who reaches the page, and when.
    Column("crawl_id", BigInteger),
    Column("root", Text),  # within which `refresh` follows its new links; null unless a crawler fetched it
    Column("anchor", Integer),  # the `Via` by which it is known even if no link leads to it
    Column("reached_at", Double),
    Column("checked_at", Double),  # the last answer that was acted on
    Column(
        "revisit_level", Integer, nullable=False, server_default="0"
    ),  # each step halves its refresh period
    Index("pages_by_host", "host", "id"),
    Index("pages_by_outcome", "outcome", "reason"),
    Index("pages_by_digest", "digest"),
)
# Ids are hashes, so each index that a page is in costs a write to another place of SQLite's file. These list
# few pages there. `postgresql_where` would load that dialect for everyone.
Index("pages_by_shell", pages.c.shell, sqlite_where=pages.c.shell == true())
Index("pages_by_expiry", pages.c.expires_at, sqlite_where=pages.c.expires_at.is_not(None))
Index("pages_by_scans", pages.c.scans_id, sqlite_where=pages.c.scans_id.is_not(None))
Index("pages_by_source", pages.c.source, sqlite_where=pages.c.source == "push")
Index("pages_by_image", pages.c.image_id, sqlite_where=pages.c.image_id.is_not(None))
Index("pages_by_redirect", pages.c.redirect_id, sqlite_where=pages.c.redirect_id.is_not(None))

copies = Table(
    "copies",
    metadata,
    Column("page_id", Id, primary_key=True, autoincrement=False),
    # In order of use: SQLite reads a row from its start.
    Column("links", LargeBinary, nullable=False),
    Column("content", LargeBinary, nullable=False),
    Column("original", LargeBinary, nullable=False),
)

# `copies.links` turned round, to find what leads to a page. Targets need not be pages that are known.
links = Table(
    "links",
    metadata,
    Column("target_id", Id, primary_key=True, autoincrement=False),
    Column("counts", LargeBinary, nullable=False),  # the lengths of `sources`, which may be very long
    Column("sources", LargeBinary, nullable=False),  # indexer.store.links.Sources
)

# What `links` has yet to catch up with.
link_changes = Table(
    "link_changes",
    metadata,
    Column("id", Id, primary_key=True),
    Column("bucket", Integer, nullable=False),
    Column("changes", LargeBinary, nullable=False),
    Index("link_changes_by_bucket", "bucket", "id"),
    sqlite_autoincrement=True,
)

listed_dates = Table(
    "listed_dates",
    metadata,
    Column("page_id", Id, primary_key=True, autoincrement=False),  # the page need not be known
    Column("date", BigInteger, nullable=False),
    Column("from_feed", Boolean, nullable=False),  # otherwise from a sitemap
)

thumbnails = Table(
    "thumbnails",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),  # indexer.model.thumbnails.image_id
    Column("url", Text, nullable=False),
    Column("addresses", LargeBinary, nullable=False),  # indexer.model.thumbnails.ImageAddress
    # What today's rules say of those.
    Column("private", Boolean, nullable=False, server_default="0"),
    Column("audience", Text, nullable=False, server_default=""),
    Column("hidden_because", Text, nullable=False, server_default=""),
    # The last try.
    Column("crawl_id", BigInteger),
    Column("due_at", Double, nullable=False, server_default="0"),
    Column("problem", Text, nullable=False, server_default=""),
    # The last answer that counted.
    Column("etag", Text),
    Column("last_modified", Text),
    Column("digest", BigInteger),
    Column("webp", LargeBinary),
)

boilerplate = Table(
    "boilerplate",
    metadata,
    Column("host", Text, primary_key=True),
    Column("packed", LargeBinary, nullable=False),
)

# What the index has yet to catch up with: one row a transaction, deleted by id once it is indexed.
outbox = Table(
    "outbox",
    metadata,
    Column("id", Id, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("keys", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)
