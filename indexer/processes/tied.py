"""Ends a program with the one that started it, which holds a pipe to its standard input."""

import os
from collections.abc import Callable
from threading import Thread


def at_end_of_input(action: Callable[[], object]) -> None:
    """Calls it from a thread. The pipe closes however the parent ends."""

    def watch() -> None:
        os.read(0, 1)
        action()

    Thread(target=watch, daemon=True).start()
