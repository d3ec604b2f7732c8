"""Parses mode `boolean`. `not` binds tightest, then `and` (which may be left out), then `or`."""

from collections import deque
from collections.abc import Iterable

from indexer.errors import InputError
from indexer.query.clauses import Clause
from indexer.query.tree import All, Either, Node, Not

MAX_NESTING = 20
_OPERATORS = {
    "and": "and",
    "&": "and",
    "&&": "and",
    "or": "or",
    "|": "or",
    "||": "or",
    "not": "not",
    "!": "not",
}
_OPENING = ("(", "-(", "!(")


class QuerySyntaxError(InputError):
    def __init__(self, clause: Clause, problem: str) -> None:
        shown = "The quotation mark" if clause.unclosed else f"“{clause.text}”"
        super().__init__(f"{shown} at character {clause.start + 1} {problem}.")
        self.span = clause.start, clause.start + len(clause.text)


def operator(clause: Clause) -> str | None:
    """A bracket, "and", "or" or "not"; None for anything to search for."""
    return clause.text if clause.text in (*_OPENING, ")") else _OPERATORS.get(clause.text.lower())


def parse_boolean(clauses: Iterable[Clause]) -> Node:
    rest = deque(clause for clause in clauses if clause.node or clause.unclosed or operator(clause))
    if not rest:
        return Either(())
    tree = _either(rest, None, 0)
    if rest:
        raise QuerySyntaxError(rest[0], "closes nothing")
    return tree


def _either(rest: deque[Clause], after: Clause | None, depth: int) -> Node:
    choices = [_all(rest, after, depth)]
    while rest and operator(rest[0]) == "or":
        choices.append(_all(rest, rest.popleft(), depth))
    return Either(tuple(choices)) if len(choices) > 1 else choices[0]


def _all(rest: deque[Clause], after: Clause | None, depth: int) -> Node:
    required = [_operand(rest, after, depth)]
    while rest and operator(rest[0]) not in ("or", ")"):
        required.append(_operand(rest, rest.popleft() if operator(rest[0]) == "and" else None, depth))
    return All(tuple(required)) if len(required) > 1 else required[0]


def _operand(rest: deque[Clause], after: Clause | None, depth: int) -> Node:
    """`after` is the operator or bracket that calls for it."""
    if after is not None and (not rest or operator(rest[0]) in ("and", "or", ")")):
        raise QuerySyntaxError(after, "needs a word after it")
    clause = rest.popleft()
    kind = operator(clause)
    if depth >= MAX_NESTING and kind:
        raise QuerySyntaxError(clause, f"is nested more than {MAX_NESTING} deep")
    if kind == "not":
        return Not(_operand(rest, clause, depth + 1))
    if kind in _OPENING:
        inner = _either(rest, clause, depth + 1)
        if not rest:
            raise QuerySyntaxError(clause, "is never closed")
        rest.popleft()
        return inner if kind == "(" else Not(inner)
    if kind:
        raise QuerySyntaxError(clause, "closes nothing" if kind == ")" else "needs a word before it")
    if clause.unclosed or clause.node is None:
        raise QuerySyntaxError(clause, "is never closed")
    return Not(clause.node) if clause.sign == "-" else clause.node
