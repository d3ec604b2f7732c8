"""The tables of background work and of its results."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, LargeBinary, Table, Text

from indexer.store.tables import Id, metadata

enrichments = Table(
    "enrichments",
    metadata,
    Column("task", Text, primary_key=True),  # indexer.store.enrichments.Task
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("priority", Integer, nullable=False),  # the lowest is done first
    Column("holder", Integer),  # the number of the lock that its worker holds
    Index("enrichments_in_order", "task", "holder", "priority"),
)

# For each kind of background work: what does it, and why that last failed.
enrichment_tools = Table(
    "enrichment_tools",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("tool", Text, nullable=False),
    Column("problem", Text, nullable=False),
)

scan_texts = Table(
    "scan_texts",
    metadata,
    Column("scans_id", BigInteger, primary_key=True),  # see indexer.model.content.Content
    Column("position", Integer, primary_key=True),  # in its `scans`
    Column("tool", Text, primary_key=True),  # see indexer.store.scans.ScanText
    Column("image", BigInteger),
    Column("lacking", Text, nullable=False),
    Column("problem", Text, nullable=False),
    Column("read_at", Double, nullable=False),
    Column("unused_since", Double),
    Column("text", Text, nullable=False),
    Index("scan_texts_by_image", "image"),
)

vectors = Table(
    "vectors",
    metadata,
    Column("digest", Id, primary_key=True, autoincrement=False),
    Column("page_id", BigInteger, nullable=False),  # by which its next version finds the unchanged passages
    Column("hashes", LargeBinary, nullable=False),  # of each passage's text, in 8 bytes
    Column("spans", LargeBinary, nullable=False),  # this and the next: indexer.model.vectors.PageVectors
    Column("components", LargeBinary, nullable=False),
    Index("vectors_by_page", "page_id"),
)
