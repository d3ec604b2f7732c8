"""What archives and saved mail have in common: they are bundles of other files."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple


class Member(NamedTuple):
    name: str
    """Empty for a message's own text."""
    content_type: str
    size: int
    read: Callable[[], bytes]

    @classmethod
    def of(cls, name: str, content_type: str, body: bytes) -> "Member":
        return cls(name, content_type, len(body), lambda: body)

    @classmethod
    def of_text(cls, text: str, media_type: str = "text/plain") -> "Member":
        return cls.of("", f"{media_type}; charset=utf-8", text.encode(errors="replace"))


class Bundle(NamedTuple):
    members: list["Member | Bundle"]
    """A bundle among them is an attached message that has no file of its own."""
    title: str = ""
    date: datetime | None = None
    remark: str = ""
    """Set if the file lacks its end."""
