"""The tables behind the admin: jobs, schedules, counted queries and clicks, sent notices, and who changed what."""

from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

from indexer.store.tables import Id, metadata

jobs = Table(
    "jobs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("tag", Text, nullable=False),
    Column("task", Text, nullable=False),
    Column("arguments", JSON, nullable=False),
    Column("state", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("ordered_at", Double, nullable=False, server_default="0"),  # or when its schedule was made
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("seen_at", Double),  # when a worker last followed its process
    Column("runner", Text, nullable=False, server_default=""),
    Column("report", Text, nullable=False, server_default=""),
    Index("jobs_by_state", "state"),
    sqlite_autoincrement=True,
)

schedules = Table(
    "schedules",
    metadata,
    Column("url", Text, primary_key=True),
    Column("task", Text, nullable=False),
    Column("arguments", JSON, nullable=False),
    Column("every", Text, nullable=False),
    Column("at", Text, nullable=False),
    Column("next_at", Double, nullable=False),
    Column("ordered_at", Double, nullable=False, server_default="0"),
)

queries = Table(
    "queries",
    metadata,
    Column("day", Integer, primary_key=True),  # since 1970, in UTC
    Column("query", Text, primary_key=True),
    Column("place", Text, primary_key=True, server_default=""),  # the site or folder that it belongs to
    Column("private", Boolean, primary_key=True, server_default="0"),
    Column("searches", Integer, nullable=False),
    Column("misses", Integer, nullable=False),
    # Each of these counts one `indexer.store.query_log.Found`.
    Column("filtered", Integer, nullable=False, server_default="0"),
    Column("elsewhere", Integer, nullable=False, server_default="0"),
    Column("shown", Integer, nullable=False, server_default="0"),
    sqlite_with_rowid=False,
)

clicks = Table(
    "clicks",
    metadata,
    Column("day", Integer, primary_key=True),
    Column("query", Text, primary_key=True),
    Column("place", Text, primary_key=True),
    Column("private", Boolean, primary_key=True),
    Column("url", Text, primary_key=True),
    Column("rank", Integer, primary_key=True),
    Column("url_place", Text, nullable=False),
    Column("clicks", Integer, nullable=False),
    sqlite_with_rowid=False,
)

# It has one row, or none if the last mail went out.
mail_failure = Table(
    "mail_failure",
    metadata,
    Column("at", Double, nullable=False),
    Column("problem", Text, nullable=False),
    Column("tries", Integer, nullable=False),
)

notices = Table(
    "notices",
    metadata,
    Column("address", Text, primary_key=True),
    Column("sent_at", Double, nullable=False),
    Column("matters", JSON, nullable=False),  # fingerprints of what the last digest was about
)

audit_log = Table(
    "audit_log",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),  # random, so that logs can be merged
    Column("at", Double, nullable=False),
    Column("who", Text, nullable=False),
    Column("via", Text, nullable=False),
    Column("what", Text, nullable=False),
    Column("url", Text, nullable=False),
    Index("audit_log_by_time", "via", "at"),
)

# The operator's files, for the nodes of a cluster.
files = Table(
    "files",
    metadata,
    Column("name", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("content", LargeBinary),  # null once the file is deleted
)
