"""Keeps what was used last, up to a size. Safe to share between threads."""

from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    def __init__(self, room: int) -> None:
        self._room, self._lock = room, Lock()
        self._held: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            if (held := self._held.get(key)) is None:
                return None
            self._held.move_to_end(key)
            return held[0]

    def put(self, key: Hashable, value: T, size: int) -> None:
        with self._lock:
            if key not in self._held:
                self._held[key] = value, size
                self._room -= size
            while self._room < 0:
                self._room += self._held.popitem(last=False)[1][1]
