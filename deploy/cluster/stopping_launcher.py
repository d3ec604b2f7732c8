"""A launcher for scrapyd that passes SIGTERM on to the crawls, and waits until they have saved their work.

scrapyd's own launcher exits at once, and a container's other processes are then killed.
"""

from contextlib import suppress

from scrapyd import launcher
from twisted.internet.defer import Deferred, DeferredList
from twisted.internet.error import ProcessExitedAlready


class Launcher(launcher.Launcher):
    def stopService(self) -> Deferred:  # noqa: N802
        super().stopService()
        crawls = list(self.processes.values())
        for crawl in crawls:
            with suppress(ProcessExitedAlready):
                crawl.transport.signalProcess("TERM")
        return DeferredList([crawl.deferred for crawl in crawls])
