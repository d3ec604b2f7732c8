"""Several sites that share each crawl, since starting one costs more than crawling them."""

from types import SimpleNamespace

from indexer.admin import crawls, reports
from tests.support.loopback import Site
from tests.support.product import Product


class World:
    """Sites by name, of which those with a start are crawled together."""

    def __init__(self, folder):
        self.scavo, self._list = Product(folder / "data"), folder / "urls"
        self.sites, self.starts = {}, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for site in self.sites.values():
            site.stop()

    def add(self, name, pages, start=""):
        self.sites[name] = site = Site(pages)
        if start is not None:
            self.starts.append(site.url + start)
        return site

    def command(self, **arguments):
        self._list.write_text("\n".join(self.starts))
        return self.scavo.crawl_command(self._list, spider="list", follow="site", **arguments)

    def crawl(self, **arguments):
        with self.scavo.start(*self.command(**arguments)) as process:
            assert "Traceback" not in (report := process.communicate()[1]), report
        return self.found()

    def found(self):
        """The paths of each site that the operator can find, those that visitors can, and the faults."""
        held = {hold.site for hold in crawls.holds(self.scavo.store)}
        sites = self.sites.items()
        return SimpleNamespace(
            paths={name: self.scavo.everything(site=site.host, private=True) for name, site in sites},
            public={name: self.scavo.everything(site=site.host) for name, site in sites},
            failures={name: str(reports.failures(self.scavo.store, site.url)) for name, site in sites},
            held={name for name, site in sites if site.host in held},
        )
