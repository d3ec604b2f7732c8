"""Who is asking, and what they may see and change. `webui.auth.callers.caller()` finds that out for a request."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from indexer.errors import InputError
from indexer.model.filters import Access, under_label
from indexer.urls.scope import climbs
from indexer.urls.subtrees import subtrees_of, typed_page, typed_subtree

MAX_SITES = 200


class Role(StrEnum):
    VISITOR = "visitor"
    """Anonymous, or named but given no rights."""
    READER = "reader"
    OWNER = "owner"
    ADMIN = "admin"
    READ_TOKEN = "read"
    WRITE_TOKEN = "write"


class Proof(StrEnum):
    """How a caller has shown who they are."""

    NONE = "none"
    LINK = "link"
    PASSWORD = "password"
    PROVIDER = "provider"
    PROXY = "proxy"
    TOKEN = "token"


@dataclass(frozen=True)
class Caller:
    name: str = ""
    role: Role = Role.VISITOR
    sites: tuple[str, ...] | None = ()
    """The URLs of the sites or folders that the role is for. None means every site, and () means none."""
    proof: Proof = Proof.NONE
    groups: tuple[str, ...] = ()
    also_reads: tuple[str, ...] | None = ()
    """Further places whose private pages they see. None means everywhere."""

    @property
    def is_admin(self) -> bool:
        return self.role is Role.ADMIN

    @property
    def is_external(self) -> bool:
        """Whether the OpenID provider or the proxy has named them."""
        return self.proof in (Proof.PROVIDER, Proof.PROXY)

    @property
    def may_write(self) -> bool:
        """Whether they may change anything at all. Ask `may_change` about each URL too."""
        return self.role in (Role.ADMIN, Role.OWNER, Role.WRITE_TOKEN)

    def may_change(self, url: str) -> bool:
        """Whether they may change this page or branch, and see what the admin knows of it.

        The URL may be as it was typed. An empty or malformed one is only for those who have every site.
        """
        return self.may_write and (self.sites is None or is_within(url, self.sites))

    @property
    def access(self) -> Access:
        """The private pages that they see, for a search's request."""
        if self.sites is None or self.also_reads is None:
            return True
        places = {typed_subtree(url) for url in (*self.sites, *self.also_reads)}
        return tuple(sorted(map(under_label, places))) or False


def is_within(url: str, sites: Iterable[str]) -> bool:
    """Whether a URL lies in one of these sites or folders: on whole path segments, by http or https."""
    try:
        page = typed_page(url)
        return not climbs(page) and not set(map(typed_subtree, sites)).isdisjoint(subtrees_of(page))
    except (InputError, ValueError):
        return False


def typed_sites(typed: Iterable[str]) -> tuple[str, ...]:
    """The URLs of the sites or folders that someone has typed for an account or a token."""
    sites = tuple(dict.fromkeys(typed_page(url.strip()) for url in typed))
    if len(sites) > MAX_SITES:
        raise InputError(f"Name at most {MAX_SITES} sites or folders.")
    for url in sites:
        if "*" in url:
            raise InputError(f"Write {url[:200]!r} without *. An address covers all that lies under it.")
        if len(url) > 2000 or not url.isprintable() or climbs(url):
            raise InputError(f"{url[:200]!r} is not the plain address of a site or a folder.")
    return sites
