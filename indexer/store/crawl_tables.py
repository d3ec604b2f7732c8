"""The tables of crawls: what they have to do, what they did, and what waits for the operator."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

from indexer.store.tables import Id, metadata

crawls = Table(
    "crawls",
    metadata,
    Column("id", Id, primary_key=True),
    Column("spider", Text, nullable=False),
    Column("options", Text, nullable=False),
    Column("start", Text, nullable=False),
    Column("job", Text),  # the name that the admin's worker or scrapyd knows it by
    Column("state", Text, nullable=False),  # indexer.store.crawl_runs.CrawlState
    Column("started_at", Double, nullable=False),
    Column("ordered_at", Double, nullable=False, server_default="0"),
    Column("active_at", Double, nullable=False),
    Column("owner", Text, nullable=False, server_default=""),  # the process that was last active
    Column("finished_at", Double),
    Column("recent", JSON),
    Column("searchable", BigInteger),
    Index("crawls_by_job", "job"),
    sqlite_autoincrement=True,
)

# Counted as the crawl goes, so that nothing has to scan its frontier.
counters = Table(
    "counters",
    metadata,
    Column("crawl_id", BigInteger, primary_key=True),
    Column("kind", Text, primary_key=True),  # indexer.store.counters.CounterKind
    Column("name", Text, primary_key=True),
    Column("amount", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

frontier = Table(
    "frontier",
    metadata,
    Column("id", Id, primary_key=True),  # the order of discovery
    Column("crawl_id", BigInteger, nullable=False),
    Column("page_id", BigInteger, nullable=False),
    Column("url", Text, nullable=False),
    Column("root", Text, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("via", Integer, nullable=False),
    Column("redirect_chain", Text, nullable=False),
    Column("priority", Double, nullable=False),
    Column("off_topic_hops", Integer, nullable=False),
    Column("state", Text, nullable=False),  # queued, leased, then the outcome
    Column("owner", Text),
    Column("leased_until", Double),
    # Neither starts with the crawl: PostgreSQL takes a new crawl to have one row, and would walk all of them.
    Index("frontier_by_page", "page_id", "crawl_id", unique=True),
    Index("frontier_by_state", "state", "crawl_id", "priority", "id"),
)

events = Table(
    "events",
    metadata,
    Column("id", Id, primary_key=True),
    Column("crawl_id", BigInteger),
    Column("page_id", BigInteger, nullable=False),
    Column("kind", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("at", Double, nullable=False),
    Index("events_by_crawl", "crawl_id", "id"),
    Index("events_by_page", "page_id", "id"),
)

# Visits that would change or remove a searchable page, until their crawl has been judged as a whole.
pending_changes = Table(
    "pending_changes",
    metadata,
    Column("page_id", Id, primary_key=True, autoincrement=False),
    Column("crawl_id", BigInteger, nullable=False),
    Column("hold_id", BigInteger),
    Column("part", Text, nullable=False),  # indexer.lifecycle.holds.part_of
    Column("outcome", Text, nullable=False, server_default=""),
    Column("harm", Integer, nullable=False),  # indexer.store.pending_changes.Harm
    Column("reason", Text, nullable=False),
    Column("redirect_id", BigInteger),
    Column("visit", LargeBinary, nullable=False),
    Index("pending_changes_by_crawl", "crawl_id", "hold_id"),
    Index("pending_changes_by_hold", "hold_id"),
)

holds = Table(
    "holds",
    metadata,
    Column("id", Id, primary_key=True),
    Column("crawl_id", BigInteger, nullable=False),
    Column("site", Text, nullable=False),
    Column("approved", Boolean, nullable=False, server_default="0"),
    Column("reason", Text, nullable=False),
    Column("at", Double, nullable=False),
    sqlite_autoincrement=True,
)

removals = Table(
    "removals",
    metadata,
    Column("id", Id, primary_key=True),
    Column("crawl_id", BigInteger),
    Column("url", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("count", BigInteger, nullable=False),
    Column("at", Double, nullable=False),
    Column("place", Text),  # of a branch that was removed whole, while that keeps new pages out
    Column("schedules", JSON),
    Column("undone", Boolean, nullable=False, server_default="0"),
    sqlite_autoincrement=True,
)

versions = Table(
    "versions",
    metadata,
    Column("removal_id", BigInteger, primary_key=True),
    Column("page_id", BigInteger, primary_key=True),
    Column("root", Text),
    Column("anchor", Integer),
    Column("state", Text, nullable=False, server_default="live"),  # see indexer.model.page.Version
    Column("source", Text, nullable=False, server_default="crawl"),
    Column("changed_by", BigInteger),
    Column("replaced_by", BigInteger),
    Column("overwritten", Boolean, nullable=False, server_default="0"),
    Column("visit", LargeBinary, nullable=False),
)

# One row, once there are any rules.
rules = Table(
    "rules",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("policy", LargeBinary),  # indexer.model.rules.Policy
    Column("edition", BigInteger, nullable=False),
    Column(
        "applied", BigInteger, nullable=False, server_default="0"
    ),  # the last edition that all pages are under
    Column("indexed", BigInteger, nullable=False, server_default="0"),  # and the last that the index has
)

folders = Table(
    "folders",
    metadata,
    Column("path", Text, primary_key=True),  # see indexer.model.rules.FolderRule
    Column("url", Text, nullable=False),
    Column("public", Boolean, nullable=False),
    Column("exclude", JSON, nullable=False),
    Column("listed", Boolean, nullable=False),
)

hidden_subfolders = Table(
    "hidden_subfolders",
    metadata,
    Column("path", Text, primary_key=True),  # see indexer.sources.hidden_subfolders
    Column("sample", JSON, nullable=False),
)

exclusions = Table(
    "exclusions",
    metadata,
    Column("place", Text, primary_key=True),  # indexer.urls.subtrees.typed_subtree
    Column("url", Text, nullable=False),
)

# Why the last crawl that met a link did not follow it.
skip_reasons = Table(
    "skip_reasons",
    metadata,
    Column("page_id", Id, primary_key=True, autoincrement=False),
    Column("reason", Text, nullable=False),
    Column("at", Double, nullable=False),
)

traps = Table(
    "traps",
    metadata,
    Column("pattern", Text, primary_key=True),
    Column("example", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("at", Double, nullable=False),
)

# The sitemaps and feeds that have answered, by the root of the crawl that read them.
sitemaps = Table(
    "sitemaps",
    metadata,
    # Two URLs may be longer than a key can be in PostgreSQL.
    Column("page_id", BigInteger, primary_key=True),
    Column("root_id", BigInteger, primary_key=True),
    Column("url", Text, nullable=False),
    Column("root", Text, nullable=False),
)

hosts = Table(
    "hosts",
    metadata,
    Column("host", Text, primary_key=True),
    Column("named", Boolean, nullable=False, server_default="0"),  # by the operator, as a crawl's start
    Column("next_at", Double, nullable=False, server_default="0"),  # no crawler may ask it sooner
    # The delay lock.
    Column("lock_owner", Text),  # the crawler that waits for an answer
    Column("answered_at", Double, nullable=False, server_default="0"),
    Column("delay", Double, nullable=False, server_default="0"),  # that the last request kept to
)

# How many requests each crawler process may have open to a host.
slots = Table(
    "slots",
    metadata,
    Column("host", Text, primary_key=True),
    Column("owner", Text, primary_key=True),
    Column("count", Integer, nullable=False),
    Column("until", Double, nullable=False),
)
