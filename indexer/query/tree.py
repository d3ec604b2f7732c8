"""The query tree that an engine is given."""

from collections.abc import Iterator
from typing import Literal, TypeAlias

from msgspec import Struct

Match: TypeAlias = Literal["word", "prefix", "part", "exact", "pieces"]


class Form(Struct, frozen=True):
    """One way to write what a term asks for: folded words that follow each other."""

    words: tuple[str, ...]
    match: Match = "word"
    """`word` takes in variants, `exact` only other accents. `prefix` and `part` also let the last word go on,
    and `part` lets the first begin earlier. `pieces` finds the words inside one name, such as `a_b_c`."""
    weight: float = 1.0


class Term(Struct, frozen=True):
    """Its forms are scored together, so a rare synonym cannot outweigh the word itself."""

    forms: tuple[Form, ...]
    """The first is what was typed."""
    field: str | None = None
    common: bool = False
    span: tuple[int, int] = (0, 0)
    """Where it stands in the typed text."""


class Label(Struct, frozen=True):
    """Documents with any of these labels (`indexer.model.filters`)."""

    labels: tuple[str, ...]


class All(Struct, frozen=True):
    required: tuple["Node", ...]
    optional: tuple["Node", ...] = ()
    """They add to the score of what the others find."""


class Either(Struct, frozen=True):
    """With no choices, it finds nothing."""

    choices: tuple["Node", ...]


class Not(Struct, frozen=True):
    excluded: "Node"


Node: TypeAlias = Term | Label | All | Either | Not


def sought(node: Node, negated: bool = False) -> Iterator[Term]:
    """The terms that a page earns a score by."""
    match node:
        case Term() if not negated:
            yield node
        case All() | Either():
            for child in node.choices if isinstance(node, Either) else node.required + node.optional:
                yield from sought(child, negated)
        case Not():
            yield from sought(node.excluded, not negated)
