"""Servers that hold their answers back until something has happened."""

import threading
import time

from indexer.store.database import Store


def held_back(pages, wait):
    """Each page but the home page is served once `wait` has returned."""

    def held(html):
        def answer(asked):
            wait()
            return html(asked) if callable(html) else html

        return answer

    return {path: html if path in ("/", "/robots.txt") else held(html) for path, html in pages.items()}


def frontier_of(scavo):
    with Store(scavo.home) as store, store.reading() as connection:
        return connection.exec_driver_sql("SELECT url, state, owner FROM frontier").all()


class Crowd:
    """A slow server, which notes how many pages were being asked for at once.

    It serves only its home page until `gathering` requests have come together.
    """

    def __init__(self, seconds, gathering=1):
        self.seconds, self.gathering = seconds, gathering
        self.now = self.most = 0
        self.changed = threading.Condition()

    def serving(self, pages):
        return {path: lambda asked, html=html: self.serve(asked, html) for path, html in pages.items()}

    def serve(self, asked, html):
        with self.changed:
            self.now += 1
            self.most = max(self.most, self.now)
            self.changed.notify_all()
            self.changed.wait_for(lambda: asked.path == "/" or self.most >= self.gathering, 60)
        time.sleep(self.seconds)
        with self.changed:
            self.now -= 1
        return html
