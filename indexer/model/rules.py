"""The operator's rules about who may see which pages, in the form in which the store keeps them."""

from msgspec import Struct

EXCLUDED = "the operator excluded its branch"
"""The reason of a removal that an exclusion made, and of its pages."""


def excluded_branch_reason(branch: str) -> str:
    return f"the branch {branch} is excluded"


class SiteRule(Struct, frozen=True):
    """What a `[[site]]` table says, with all that it inherits."""

    signs_in_to: str = ""
    """The origin that gets its credentials, if it has any."""
    public: bool | None = None
    exclude: tuple[str, ...] = ()
    exclude_extensions: tuple[str, ...] = ()
    public_from: str = ""
    """If it is public: the place of the table whose `public = true` it has, which may be its own."""


class FolderRule(Struct, frozen=True):
    """How a local folder is indexed."""

    path: str
    """Its `file:` URL, without symbolic links and with a final slash."""
    url: str = ""
    """Where it is published, with a final slash; empty if it is not."""
    public: bool = False
    exclude: tuple[str, ...] = ()
    listed: bool = False
    """Whether it comes from scavo.toml rather than from a command."""

    @property
    def root(self) -> str:
        """What the addresses of its pages begin with."""
        return self.url or self.path

    def url_of(self, file: str) -> str:
        return self.root + file.removeprefix(self.path)


class Policy(Struct, frozen=True):
    """All of scavo.toml that bears on who may see a page."""

    sites: dict[str, SiteRule] = {}
    """By place (`indexer.urls.subtrees`)."""
    folders: tuple[FolderRule, ...] = ()
    access_places: frozenset[str] = frozenset()
    """The subtrees to which some `[[web.access]]` table limits its users."""
    scoped_places: frozenset[str] = frozenset()
    """Those to which some account or token is limited. They alone are not from scavo.toml."""


class Deletion(Struct, frozen=True):
    """A branch or page that the operator removed. Crawls that were ordered before then may add nothing to it."""

    id: int
    place: str
    at: float
