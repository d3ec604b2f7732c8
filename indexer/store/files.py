"""The operator's files, as the nodes of a cluster share them.

A deleted file keeps its row, with no content and an empty digest. That tells it from a file that the store has
never had, which a node must push rather than delete.
"""

from sqlalchemy import Connection, select

from indexer.store.admin_tables import files
from indexer.store.database import upsert


def digests(connection: Connection) -> dict[str, str]:
    return {row.name: row.digest for row in connection.execute(select(files.c.name, files.c.digest))}


def content(connection: Connection, name: str) -> bytes | None:
    found: bytes | None = connection.scalar(select(files.c.content).where(files.c.name == name))
    return found


def save(connection: Connection, name: str, digest: str, content: bytes | None) -> None:
    upsert(connection, files, [{"name": name, "digest": digest, "content": content}])
