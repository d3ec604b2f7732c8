"""What the test servers share."""

from contextlib import contextmanager


class Restartable:
    """For a server that has `start` and `stop`."""

    def restart(self):
        self.stop()
        self.start()

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()
