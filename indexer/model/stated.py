"""What the sender of a pushed document states about it. That outranks whatever its text says."""

from msgspec import Struct

from indexer.model.facts import Facts


class Stated(Struct, frozen=True, omit_defaults=True):
    """All of it is checked and clean. What is empty was not stated."""

    title: str = ""
    description: str = ""
    keywords: str = ""
    language: str = ""
    date: str = ""
    """In ISO 8601."""
    expires_at: float | None = None
    facts: Facts = Facts()
    fields: dict[str, str] = {}
    """Several values of a field are one a line."""
