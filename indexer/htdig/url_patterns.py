"""Turns ht://Dig's URL patterns into ours, in which `*` is any text and `^` and `$` anchor."""

import re

from indexer.errors import InputError

_TOKEN = re.compile(r"\.[*+]|\\[^\w*]|[^\\*+?()\[\]{}|^$]")


def url_patterns(pattern: str) -> list[str]:
    """Translates a pattern: plain text, or a regular expression in square brackets.

    An expression may hold only text, `.*`, anchors and `|`: a visitor's expression must not run for ever.
    """
    if not (pattern.startswith("[") and pattern.endswith("]")):
        return [pattern]
    return [_translated(branch, pattern) for branch in re.split(r"(?<!\\)\|", pattern[1:-1])]


def _translated(expression: str, pattern: str) -> str:
    body = expression.removeprefix("^").removesuffix("$")
    tokens = _TOKEN.findall(body)
    if "".join(tokens) != body or not body:
        raise InputError(
            f"{pattern} is not supported: a regular expression may hold only text, .*, ^, $ and |."
        )
    # In an address, a bare dot is nearly always meant as a dot.
    text = "".join("*" if token in (".*", ".+") else token[-1] for token in tokens)
    start = "^" if expression.startswith("^") else ""
    return start + text + ("$" if expression.endswith("$") else "")
