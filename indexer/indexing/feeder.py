"""`python -m indexer.indexing.feeder HOME PLACE` writes shares of the OpenSearch index until none is offered."""

import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import DecodeError, msgpack

from indexer.config.home import Home
from indexer.config.settings import Settings, load_settings
from indexer.engines.opensearch.client import server_of
from indexer.engines.opensearch.feeding import Feeder, Share
from indexer.engines.opensearch.mapping import FORMAT
from indexer.errors import ScavoError
from indexer.indexing.feeders import WRITER_LOCK, place_file
from indexer.indexing.stored_documents import StoredDocuments
from indexer.processes.allocator import keep_freed_memory
from indexer.processes.file_locks import file_lock
from indexer.store import shares
from indexer.store.database import Store


def feed(store: Store, settings: Settings) -> None:
    """The shares of a writer that has died are left alone, since nobody would publish them."""
    keep_freed_memory()
    feeder = None
    while store.is_locked(WRITER_LOCK) and (claimed := store.alongside(shares.claim)):
        share = _unpacked(claimed.packed)
        if feeder is None or feeder.index != share.index:
            feeder = Feeder(server_of(settings.index), share.index, StoredDocuments(store, share.index.model))
        feeder.write(share)
        store.alongside(partial(shares.finish, claimed=claimed))


def _unpacked(packed: bytes) -> Share:
    with suppress(DecodeError):
        if (share := msgpack.decode(packed, type=Share)).index.format == FORMAT:
            return share
    raise ScavoError("Another version of Scavo is writing it.")


def main(home: Home, place: int) -> None:
    try:
        with file_lock(place_file(home, place), wait=False) as is_ours, Store(home) as store:
            if is_ours and (settings := load_settings(home)).index.url:
                feed(store, settings)
    except ScavoError as error:
        sys.exit(f"This process has stopped helping to write the index. {error}")


if __name__ == "__main__":
    main(Home(Path(sys.argv[1])), int(sys.argv[2]))
