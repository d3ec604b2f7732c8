"""Lets a view of the API declare what it takes and gives, for `/openapi.json`."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from msgspec import Struct

from indexer.search.parameters import Parameter

View = TypeVar("View", bound=Callable[..., object])


class Failure(Struct, frozen=True):
    error: str
    """What is wrong, in a plain sentence."""


class Operation(NamedTuple):
    summary: str
    answers: Mapping[int, object]
    """By status: the type of its JSON, or a media type. The failures that any request may meet are added."""
    parameters: Sequence[Parameter] = ()
    is_search: bool = False
    """Whether it takes a search's parameters too, with those of the operator's named fields. Its own replace them."""
    body: object = None
    needs_body: bool = False
    needs_token: bool = False


_OPERATIONS = "scavo_operations"


def described(
    summary: str,
    answers: Mapping[int, object],
    parameters: Sequence[Parameter] = (),
    *,
    is_search: bool = False,
    body: object = None,
    needs_body: bool = False,
    needs_token: bool = False,
    method: str | None = None,
) -> Callable[[View], View]:
    """Goes right under the route. `method` is for a view whose methods differ."""

    def declare(view: View) -> View:
        operation = Operation(summary, answers, parameters, is_search, body, needs_body, needs_token)
        vars(view).setdefault(_OPERATIONS, {})[method] = operation
        return view

    return declare


def operation_of(view: object, method: str) -> Operation | None:
    declared: dict[str | None, Operation] = getattr(view, _OPERATIONS, {})
    return declared.get(method) or declared.get(None)
