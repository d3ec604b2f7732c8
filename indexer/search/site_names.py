"""What sites are called in results: by the operator's `name`, by their own pages, or else by their host."""

from collections import Counter
from collections.abc import Collection, Sequence

from indexer.config.settings import Settings


class SiteNames:
    def __init__(self, learnt: Sequence[str], settings: Settings) -> None:
        """`learnt` has the values of the labels `SITE_NAME`, the commonest first."""
        self._learnt = dict(value.split(" ", 1) for value in reversed(learnt))
        self._settings = settings if any(site.name for site in settings.site) else None

    def of_page(self, url: str) -> str:
        """Empty for a local file, unless its folder has a name."""
        if self._settings and (name := self._settings.site_of(url).name):
            return name
        host = url.partition("://")[2].partition("/")[0]
        return self._learnt.get(host, host)

    def of_hosts(self, hosts: Collection[str]) -> dict[str, str]:
        """Where two have the same name, the host tells them apart."""
        names = {host: self.of_page(f"https://{host}/") for host in hosts}
        uses = Counter(names.values())
        return {host: name if uses[name] == 1 else f"{name} ({host})" for host, name in names.items()}
