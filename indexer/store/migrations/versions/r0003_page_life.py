"""Separates a page's state from its last fetch, records its source, and keeps today's rules and earlier versions."""

from hashlib import blake2b

import sqlalchemy as sa
from alembic import op
from msgspec.msgpack import decode, encode

revision = "0003"
down_revision = "0002"


def _required(name: str, kind: type[sa.types.TypeEngine], default: str) -> sa.Column:  # type: ignore[type-arg]
    return sa.Column(name, kind, nullable=False, server_default=default)


def upgrade() -> None:
    op.rename_table("removed", "versions")
    op.alter_column("pending_changes", "host", new_column_name="part")
    with op.batch_alter_table("pending_changes") as batch:  # SQLite before 3.35 has no DROP COLUMN
        batch.drop_column("old_stamp")
        batch.drop_column("new_stamp")
    new_columns = {
        "pages": [
            _required("state", sa.Text, "absent"),
            _required("source", sa.Text, "crawl"),
            sa.Column("file", sa.Text),
            sa.Column("text_digest", sa.BigInteger),
            _required("fetched_privately", sa.Boolean, "0"),
            sa.Column("expires_at", sa.Double),
            sa.Column("changed_by", sa.BigInteger),
            sa.Column("removed_at", sa.Double),
            _required("audience", sa.Text, ""),
            _required("hidden_because", sa.Text, ""),
        ],
        "versions": [
            _required("state", sa.Text, "live"),
            _required("source", sa.Text, "crawl"),
            sa.Column("changed_by", sa.BigInteger),
            sa.Column("replaced_by", sa.BigInteger),
            _required("overwritten", sa.Boolean, "0"),
        ],
        "crawls": [_required("ordered_at", sa.Double, "0"), _required("owner", sa.Text, "")],
        "pending_changes": [_required("outcome", sa.Text, "")],
        "holds": [_required("approved", sa.Boolean, "0")],
        "removals": [sa.Column("place", sa.Text), sa.Column("schedules", sa.JSON)],
        "jobs": [_required("ordered_at", sa.Double, "0")],
        "schedules": [_required("ordered_at", sa.Double, "0")],
    }
    for table, columns in new_columns.items():
        for column in columns:
            op.add_column(table, column)
    op.create_index(
        "pages_by_expiry", "pages", ["expires_at"], sqlite_where=sa.text("expires_at IS NOT NULL")
    )
    rules = op.create_table(
        "rules",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("policy", sa.LargeBinary),
        sa.Column("edition", sa.BigInteger, nullable=False),
        _required("applied", sa.BigInteger, "0"),
        _required("indexed", sa.BigInteger, "0"),
    )
    op.create_table(
        "folders",
        sa.Column("path", sa.Text, primary_key=True),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("public", sa.Boolean, nullable=False),
        sa.Column("exclude", sa.JSON, nullable=False),
        sa.Column("listed", sa.Boolean, nullable=False),
    )
    op.bulk_insert(rules, [{"id": 1, "edition": 1}])
    _fill_pages()
    _fill_folders()
    _fill_visits()
    op.execute("UPDATE crawls SET ordered_at = started_at WHERE spider <> 'refresh'")
    op.execute("UPDATE jobs SET ordered_at = created_at")


def _fill_pages() -> None:
    op.execute("UPDATE pages SET text_digest = digest, fetched_privately = private")
    op.execute("UPDATE pages SET state = 'live' WHERE digest IS NOT NULL")
    op.execute("UPDATE pages SET state = 'removed', removed_at = visited_at WHERE outcome = 'removed'")
    op.execute("UPDATE pages SET source = 'folder', file = url WHERE host = ''")
    op.execute("UPDATE pages SET file = NULL WHERE outcome IN ('unreached', 'gone')")
    connection = op.get_bind()
    published = sa.text("SELECT id, url, etag FROM pages WHERE host <> '' AND etag LIKE 'file %'")
    if rows := [{"id": key, "file": _file_of(url, etag)} for key, url, etag in connection.execute(published)]:
        connection.execute(sa.text("UPDATE pages SET source = 'folder', file = :file WHERE id = :id"), rows)
    # A private page's document gets a new id, so the index must forget the old one and the outbox must name both.
    private = connection.execute(
        sa.text("SELECT id, digest FROM pages WHERE private AND digest IS NOT NULL")
    ).all()
    if rows := [{"id": key, "new": _fingerprint(f"private {old} "), "old": old} for key, old in private]:
        connection.execute(sa.text("UPDATE pages SET digest = :new WHERE id = :id"), rows)
        keys = encode([row[name] for row in rows for name in ("old", "new")])
        connection.execute(
            sa.text("INSERT INTO outbox (kind, keys) VALUES ('documents', :keys)"), {"keys": keys}
        )


def _fill_folders() -> None:
    """A folder whose files are all private gets that as its rule, or a public folder around it would publish them."""
    connection = op.get_bind()
    starts = "SELECT DISTINCT start FROM crawls WHERE spider = 'folder' AND substr(start, 1, 5) = 'file:'"
    privacy = sa.text(
        "SELECT DISTINCT private FROM pages WHERE host = '' AND digest IS NOT NULL AND substr(url, 1, :size) = :path"
    )
    insert = sa.text(
        "INSERT INTO folders (path, url, public, exclude, listed) VALUES (:path, '', false, '[]', false)"
    )
    for path in connection.scalars(sa.text(starts)).all():
        if connection.scalars(privacy, {"size": len(path), "path": path}).all() == [True]:
            connection.execute(insert, {"path": path})


def _fill_visits() -> None:
    """Visits that are kept whole say in their columns what they are."""
    connection = op.get_bind()
    for (key,) in connection.execute(sa.text("SELECT page_id FROM pending_changes")).all():
        visit = _visit("pending_changes", "page_id = :key", {"key": key})
        update = "UPDATE pending_changes SET outcome = :outcome, visit = :visit WHERE page_id = :key"
        connection.execute(sa.text(update), {"key": key, "outcome": visit["outcome"], "visit": encode(visit)})
    for removal, key in connection.execute(sa.text("SELECT removal_id, page_id FROM versions")).all():
        which, keys = "removal_id = :removal AND page_id = :key", {"removal": removal, "key": key}
        if (visit := _visit("versions", which, keys)).get("file"):
            update = f"UPDATE versions SET source = 'folder', visit = :visit WHERE {which}"
            connection.execute(sa.text(update), keys | {"visit": encode(visit)})


def _visit(table: str, which: str, keys: dict[str, int]) -> dict[str, str]:
    packed = op.get_bind().execute(sa.text(f"SELECT visit FROM {table} WHERE {which}"), keys).scalar_one()
    visit: dict[str, str] = decode(packed)
    if visit["url"].startswith("file:") or (visit.get("etag") or "").startswith("file "):
        visit["file"] = _file_of(visit["url"], visit.get("etag") or "")
    return visit


def _file_of(url: str, etag: str) -> str:
    """Where a published file lay was not stored. Its ETag tells at which address its folder was published."""
    if url.startswith("file:"):
        return url
    folders = [url[: end + 1] for end, letter in enumerate(url) if letter == "/"]
    root = next((each for each in folders if etag.startswith(f"file {_fingerprint(each):x} ")), folders[-1])
    return f"unknown:{root} {url.removeprefix(root)}"


def _fingerprint(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "big", signed=True)
