"""An entry in the log of who changed what."""

from enum import StrEnum

from msgspec import Struct


class Via(StrEnum):
    ADMIN = "admin"
    API = "api"
    TERMINAL = "terminal"


class Entry(Struct, frozen=True):
    id: int
    at: float
    who: str
    via: Via
    what: str
    url: str
