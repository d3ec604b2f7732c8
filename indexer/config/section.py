"""What all tables of scavo.toml share."""

from typing import Any

from msgspec import Meta, Struct

from indexer.errors import InputError
from indexer.urls.subtrees import typed_subtree


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of scavo.toml, in which a misspelt name is an error."""


def about(help_text: str, **limits: Any) -> Meta:
    """A setting's annotation: its help text, and the limits that msgspec checks."""
    return Meta(description=help_text, **limits)


def check_urls(*urls: str) -> None:
    """Checks URLs in a `__post_init__`. Raises ValueError, to which msgspec adds the name of the setting."""
    try:
        for url in urls:
            typed_subtree(url)
    except InputError as error:
        raise ValueError(str(error)) from None
