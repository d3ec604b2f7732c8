"""Writes counts and times for the operator, alike in the terminal, the admin and mail."""

import time


def counted(count: int, noun: str) -> str:
    """For example "1 page" or "1,200 pages"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def local_time(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(timestamp))
