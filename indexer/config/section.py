"""What all tables of scavo.toml share."""

from msgspec import Struct


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt name is an error. Each setting's help text is its `Meta(description=...)`."""
