"""Takes from the settings and the accounts all that bears on who may see a page."""

from pathlib import Path

from msgspec import msgpack
from msgspec.structs import replace

from indexer.config.home import Home
from indexer.config.reading import published_root
from indexer.config.scoped_places import scoped_places
from indexer.config.settings import Settings, Site
from indexer.model.rules import FolderRule, Policy, SiteRule
from indexer.urls.identity import fingerprint, origin_of
from indexer.urls.local_links import real_url
from indexer.urls.subtrees import subtrees_of, typed_page, typed_subtree


def policy_of(home: Home, settings: Settings) -> Policy:
    sites: dict[str, SiteRule] = {}
    for site in sorted(settings.site, key=lambda site: len(typed_subtree(site.url))):
        sites[typed_subtree(site.url)] = _site_rule(settings, site, sites)
    listed = (
        folder_rule(home.path / Path(folder.path).expanduser(), folder.url, folder.is_public)
        for folder in settings.reading.folders
    )
    # Of two entries for one folder, the private one comes last, and so stands.
    folders = {
        rule.path: replace(rule, listed=True) for rule in sorted(listed, key=lambda rule: not rule.public)
    }
    places = frozenset(typed_subtree(real_url(url)) for rule in settings.web.access for url in rule.under)
    return Policy(sites, tuple(folders.values()), places, scoped_places(home))


def _site_rule(settings: Settings, site: Site, outer_rules: dict[str, SiteRule]) -> SiteRule:
    crawl, (*above, place) = site.crawl, subtrees_of(typed_page(site.url))
    signing_in = settings.signing_in(site) if crawl.has_credentials else None
    signs_in_to = origin_of(typed_page(signing_in.url)) if signing_in else ""
    outer = next((outer_rules[each] for each in reversed(above) if each in outer_rules), SiteRule())
    inherited_from = outer.public_from if signing_in != site else ""
    public_from = (inherited_from or place) if crawl.public else ""
    return SiteRule(signs_in_to, crawl.public, crawl.exclude, crawl.exclude_extensions, public_from)


def folder_rule(path: Path, url: str | None, public: bool) -> FolderRule:
    root = published_root(url)
    return FolderRule(path.expanduser().resolve().as_uri().removesuffix("/") + "/", root, public)


def of_settings(policy: Policy) -> Policy:
    """The part of a policy that is from scavo.toml."""
    return replace(policy, scoped_places=frozenset())


def policy_hashes(policy: Policy) -> tuple[int, int]:
    """One of the part that is from scavo.toml, and one of the rest."""
    parts = (of_settings(policy), policy.scoped_places)
    first, second = (fingerprint(msgpack.encode(part, order="deterministic")) for part in parts)
    return first, second
