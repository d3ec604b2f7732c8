"""Writes counts, times and roles for the operator, alike in the terminal, the admin and mail."""

import time
from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """For example "1 page" or "1,200 pages"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def local_time(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(timestamp))


def sites_in_words(sites: Sequence[str] | None) -> str:
    return ", ".join(sites) if sites else "all sites"


def role_in_words(role: str, sites: Sequence[str] | None) -> str:
    """For example "an admin" or "an owner of https://example.org/"."""
    if role == "admin":
        return "an admin"
    return f"{'an owner' if role == 'owner' else 'a reader'} of {sites_in_words(sites)}"


def revoked_in_words(tokens: Sequence[str]) -> str:
    """A sentence to add to another, or nothing."""
    return f" These tokens of theirs are revoked: {', '.join(tokens)}." if tokens else ""
