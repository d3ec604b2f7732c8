"""Decides who may see a page, by today's rules and not by those of the day on which it was fetched.

The closest rule wins, and where two rules disagree, the private one does. Exclusions add up.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property

from indexer.model.page import Page, PageSource, Visibility
from indexer.model.rules import Deletion, FolderRule, Policy, SiteRule, excluded_branch_reason
from indexer.urls.excluded_spellings import loose_places, loosely_covered
from indexer.urls.identity import fingerprint, origin_of
from indexer.urls.scope import first_match, pattern_refusal
from indexer.urls.subtrees import host_of, page_place, subtrees_of

_PUBLIC = Visibility()


@dataclass(frozen=True)
class Rules:
    """Today's rules: those of scavo.toml, and those that the operator gave by command."""

    policy: Policy = field(default_factory=Policy)
    folders: Mapping[str, FolderRule] = field(default_factory=dict)
    """By the folder's `file:` URL."""
    exclusions: Mapping[str, str] = field(default_factory=dict)
    """The address of each excluded subtree, by its place."""
    deletions: Sequence[Deletion] = ()
    now: float = 0

    def visibility(self, page: Page) -> Visibility:
        hidden_because = self.exclusion(page.url, page.file) or self._expiry(page) or self._unpublished(page)
        if not self.privacy(page):
            return Visibility(hidden_because=hidden_because) if hidden_because else _PUBLIC
        places = self._limited_places.intersection(subtrees_of(page.url))
        audience = " ".join(sorted(f"{fingerprint(place.encode()) % 2**48:x}" for place in places))
        return Visibility(True, audience, hidden_because)

    @cached_property
    def _limited_places(self) -> frozenset[str]:
        return self.policy.access_places | self.policy.scoped_places

    def exclusion(self, url: str, file: str | None = None) -> str:
        """Which rule keeps a page out of the index; empty if none does. A file goes by both its addresses."""
        for address in dict.fromkeys([url, file or url]):
            if reason := self.excluded_branch(address) or self._excluded_by_table(address):
                return reason
        for folder in self._folders_above(file) if file else ():
            if pattern := first_match("/" + (file or "").removeprefix(folder.path), folder.exclude):
                return f"it matches {pattern!r} in its folder's --exclude"
        return ""

    def _excluded_by_table(self, url: str) -> str:
        """A table's patterns hold under any spelling, but one that takes out a whole host spares its twin."""
        for place in loose_places(url) if self._excluding_tables else ():
            for host, site in self._excluding_tables.get(place, ()):
                address, patterns = url, site.exclude
                if host != host_of(url):
                    address = url.replace(host_of(url), host, 1)
                    home = origin_of(address) + "/"
                    patterns = tuple(each for each in patterns if not first_match(home, [each]))
                if reason := pattern_refusal(address, patterns, site.exclude_extensions):
                    return reason
        return ""

    @cached_property
    def _excluding_tables(self) -> dict[str, list[tuple[str, SiteRule]]]:
        """Each with its own host, by the loose places that it covers."""
        tables: dict[str, list[tuple[str, SiteRule]]] = {}
        for place, site in self.policy.sites.items():
            for each in loosely_covered(place) if site.exclude or site.exclude_extensions else ():
                tables.setdefault(each, []).append((host_of(f"//{place}"), site))
        return tables

    def excluded_branch(self, url: str) -> str:
        """Which `scavo exclude` keeps a URL out; empty if none does."""
        if self.exclusions:
            if site := self.exclusions.get(host_of(url)):
                return excluded_branch_reason(site)
            places = loose_places(url)
            for place, branch in self._excluded_places.items():
                if place in places or ("*" in place and _matches_place(url, place)):
                    return excluded_branch_reason(branch)
        return ""

    @cached_property
    def _excluded_places(self) -> dict[str, str]:
        """Without whole hosts: one may be excluded because its twin, with or without `www.`, is the real site."""
        branches = {place: url for place, url in self.exclusions.items() if "/" in place or "?" in place}
        return {each: url for place, url in branches.items() for each in loosely_covered(place)}

    def deletion(self, url: str, since: float) -> Deletion | None:
        """The operator's deletion of this page or of a branch with it, if one was made after `since`."""
        later = [deletion for deletion in self.deletions if deletion.at > since]
        places = {*subtrees_of(url), page_place(url)} if later else ()
        return next((deletion for deletion in later if deletion.place in places), None)

    def folder_of(self, file: str) -> FolderRule | None:
        """The closest folder above a file."""
        return next(iter(self._folders_above(file)), None)

    def _folders_above(self, file: str) -> list[FolderRule]:
        above = [folder for path, folder in self.folders.items() if file.startswith(path)]
        return sorted(above, key=lambda folder: -len(folder.path))

    def _site_rule(self, url: str) -> SiteRule | None:
        sites = self.policy.sites
        places = reversed(subtrees_of(url)) if sites else ()
        return next((sites[place] for place in places if place in sites), None)

    def privacy(self, page: Page) -> str:
        """Which rule makes a page private; empty if it is public."""
        if page.source is PageSource.PUSH and page.fetched_privately:
            return "it was pushed as private"
        site = self._site_rule(page.url)
        file = page.file if page.source is PageSource.FOLDER else None
        if self._is_set_private(page.url) or (file and self._is_set_private(file)):
            return "its [[site]] table says public = false"
        if file:
            folder = self.folder_of(file)
            is_private = not folder.public if folder else page.fetched_privately
            return "its folder is not public" if is_private else ""
        if site and site.public:
            # Both places lie above the page. `public = true` further out was not meant for these credentials.
            is_meant = len(site.public_from) >= len(page.credentials_of)
            return (
                ""
                if is_meant
                else f"its stored copy was fetched with the credentials for {page.credentials_of}"
            )
        if site and site.signs_in_to == origin_of(page.url):
            return "its [[site]] table has credentials"
        # Taking the credentials out of the settings does not make what they opened public.
        return "its stored copy was fetched with credentials" if page.fetched_privately else ""

    def _is_set_private(self, url: str) -> bool:
        """`public = false` holds under any spelling, unless a table as close has `public = true` for this one.

        A table that only inherits it does not count, since a site's owner can add such a table.
        """
        if not self._private_places:
            return False
        sites = self.policy.sites
        places = enumerate(subtrees_of(url), 1)
        public_to = max(
            (depth for depth, place in places if place in sites and sites[place].public_from == place),
            default=0,
        )
        return not self._private_places.isdisjoint(loose_places(url)[public_to:])

    @cached_property
    def _private_places(self) -> set[str]:
        private = (place for place, site in self.policy.sites.items() if site.public is False)
        return {each for place in private for each in loosely_covered(place)}

    def _expiry(self, page: Page) -> str:
        if page.expires_at is None or page.expires_at > self.now:
            return ""
        day = datetime.fromtimestamp(max(page.expires_at, 0), UTC).date()
        return f"it asks not to be shown after {day} (unavailable_after)"

    def _unpublished(self, page: Page) -> str:
        if page.source is PageSource.FOLDER and page.file:
            folder = self.folder_of(page.file)
            if folder and folder.url_of(page.file) != page.url:
                return f"its file now has the address {folder.url_of(page.file)}"
        return ""


def _matches_place(url: str, pattern: str) -> bool:
    return first_match(url.partition("//")[2].removeprefix("www."), ["^" + pattern]) is not None
