"""Keeps the store's vectors to the model that the settings and the pages' languages call for."""

from collections.abc import Callable
from datetime import UTC, datetime

from indexer.config.settings import Settings
from indexer.embedding.install import BATCH_SECONDS, choose_model, install_model
from indexer.embedding.models import Model, ModelName
from indexer.engines.registry import open_index
from indexer.store import enrichments, vectors
from indexer.store.database import Store
from indexer.store.enrichments import Task, Tool


def wanted_model(store: Store, settings: Settings) -> ModelName | None:
    """None if meaning is switched off, or if there are no pages. Private pages have a say only if all are private."""
    index, today = open_index(store.home, settings), datetime.now(UTC).date()
    readers = (index.reader(private, settings, today) for private in (False, True))
    if (reader := next((each for each in readers if each.statistics.page_count), None)) is None:
        return None
    with store.reading() as connection:
        return choose_model(settings.meaning, reader.languages, vectors.model_id(connection))


def use_model(store: Store, name: ModelName, say: Callable[[str], None]) -> Model:
    """Installs and loads it. If the store's vectors are another model's, every page waits for new ones."""
    model = Model.load(install_model(store.home, name, say), BATCH_SECONDS)
    with store.writing() as connection:
        if vectors.model_id(connection) != name.id:
            vectors.delete_all(connection)
            enrichments.clear(connection, [Task.QUICK, Task.FULL])
            enrichments.add_documents(connection, Task.QUICK)
        enrichments.note_tool(connection, vectors.KIND, Tool(name.id))
    return model
