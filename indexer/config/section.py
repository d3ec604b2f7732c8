"""What all tables of scavo.toml share."""

from msgspec import Struct

from indexer.errors import InputError
from indexer.urls.subtrees import typed_subtree


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt name is an error. Each setting's help text is its `Meta(description=...)`."""


def check_places(*urls: str) -> None:
    """For `__post_init__`, where msgspec adds to a ValueError which setting it is about."""
    try:
        for url in urls:
            typed_subtree(url)
    except InputError as error:
        raise ValueError(str(error)) from None
