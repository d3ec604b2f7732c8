"""Tells why an `include` or `exclude` pattern can match nothing. `indexer.urls.scope` does the matching."""

import re

_URL_STARTS = ("http://", "https://", "file:///")


def why_never_matching(pattern: str, starts: tuple[str, ...] = _URL_STARTS) -> str:
    """Empty if it can match. Whatever it is compared with begins with one of `starts`."""
    if not pattern:
        return "An empty pattern matches nothing"
    if cause := why_regex_fails(pattern):
        return cause
    beginning = pattern[1:].lower().partition("*")[0]
    if pattern.startswith("^") and not any(
        start.startswith(beginning) or beginning.startswith(start) for start in starts
    ):
        return f"The pattern `{pattern}` matches nothing: after ^ must come {' or '.join(starts)}"
    return ""


def why_regex_fails(pattern: str) -> str:
    """Empty unless the pattern is plainly written as a regular expression."""
    if re.search(r"\\[.?/dw]|^\^?\(.*\|.*\)", pattern):
        return f"The pattern `{pattern}` is a regular expression. Only *, ^ and $ have a meaning here"
    return ""
