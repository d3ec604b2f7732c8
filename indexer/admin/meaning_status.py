"""How far search by meaning has come, in the same words for the terminal and the admin."""

from msgspec import Struct

from indexer.config.meaning import OFF
from indexer.config.settings import Settings
from indexer.store import enrichments, vectors
from indexer.store.database import Connection
from indexer.store.documents import searchable_count
from indexer.store.enrichments import Task


class MeaningStatus(Struct, frozen=True):
    model: str
    """`off`; or empty until one has been installed."""
    waiting: int
    """Pages that have no vectors yet."""
    unfinished: int
    """Pages that wait for the full stage."""
    problem: str

    def __str__(self) -> str:
        if self.model == OFF:
            return "Switched off. Search goes by words."
        if self.problem:
            return f"{self.problem} Pages that have no vectors yet are found by their words."
        if self.waiting:
            return f"Pages that wait to be found by meaning: {self.waiting:,}."
        if self.unfinished:
            return f"Every page can be found by meaning. Pages that wait for the full stage: {self.unfinished:,}."
        return (
            f"Every page can be found by meaning, with the model {self.model}."
            if self.model
            else "No pages wait."
        )


def meaning_status(connection: Connection, settings: Settings) -> MeaningStatus:
    if settings.meaning.chosen == OFF:
        return MeaningStatus(OFF, 0, 0, "")
    tool = enrichments.tool(connection, vectors.KIND)
    waiting = vectors.missing_count(connection) if tool.id else searchable_count(connection)
    unfinished = enrichments.waiting(connection, Task.FULL)
    return MeaningStatus(tool.id.partition(" ")[2], waiting, unfinished, tool.problem)


def page_meaning(connection: Connection, settings: Settings, digest: int) -> str:
    """Whether one searchable document can be found by its meaning."""
    status = meaning_status(connection, settings)
    found = vectors.for_index(connection, [digest])
    if status.model == OFF or (status.problem and not found):
        return f"Meaning: {status}"
    if not found:
        return "Meaning: it waits for the worker or `scavo enrich`. Until then it is found by its words."
    rest = " It waits for the full stage." if Task.FULL in enrichments.tasks_of(connection, digest) else ""
    return f"Meaning: it can be found by meaning. Passages: {len(found[0].spans) // 8:,}.{rest}"
