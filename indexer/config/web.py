"""Settings of the web pages, of the jobs that the admin starts, and of the notices sent by mail."""

import re
from collections.abc import Iterable
from ipaddress import ip_network
from typing import Annotated, Literal

from msgspec import Meta

from indexer.config.section import Section, check_places

Language = Literal["en", "it", "fr", "he"]

MAIL_ADDRESS = re.compile(r"[\w.+'-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)*", re.ASCII | re.IGNORECASE)
_ORIGIN = r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?"


def _must_match(name: str, values: Iterable[str], pattern: str, example: str) -> None:
    for value in values:
        if value and not re.fullmatch(pattern, value, re.ASCII | re.IGNORECASE):
            raise ValueError(f"`{name}` must look like {example}, not {value!r}")


class AccessRule(Section, frozen=True):
    """One `[[web.access]]` table: whom, of those that the proxy names, private pages are shown to."""

    users: Annotated[tuple[str, ...], Meta(description="User names; `*` is anyone who is named.")] = ()
    groups: Annotated[tuple[str, ...], Meta(description="Group names.")] = ()
    under: Annotated[
        tuple[str, ...], Meta(description="The sites or folders that they see. Default: all.")
    ] = ()

    def __post_init__(self) -> None:
        check_places(*self.under)


class JobSettings(Section, frozen=True):
    parallel: Annotated[int, Meta(ge=1, le=64, description="Crawls that run at once.")] = 2
    scrapyd: Annotated[
        str | tuple[str, ...],
        Meta(
            description="The address of a scrapyd that runs the crawls, or a list of several. Default: this machine."
        ),
    ] = ""
    project: Annotated[str, Meta(description="Scavo's project name on that scrapyd.")] = "scavo"

    def __post_init__(self) -> None:
        _must_match("scrapyd", self.nodes, _ORIGIN + r"(?:/\S*)?", "http://127.0.0.1:6800")

    @property
    def nodes(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.scrapyd] if isinstance(self.scrapyd, str) else self.scrapyd))


class WebSettings(Section, frozen=True):
    title: Annotated[str, Meta(description="The name at the top of the search page.")] = ""
    language: Annotated[
        Language, Meta(description="The page's language for browsers that ask for none of the four.")
    ] = "en"
    public_url: Annotated[
        str, Meta(description="The address at which visitors reach Scavo, with its path prefix if any.")
    ] = ""
    cors_origins: Annotated[
        tuple[str, ...], Meta(description="Origins whose scripts may call the API; `*` is any.")
    ] = ()
    asset_origins: Annotated[
        tuple[str, ...],
        Meta(description="Origins from which your own templates load styles, scripts, fonts and images."),
    ] = ()
    trusted_proxies: Annotated[
        tuple[str, ...], Meta(description="Addresses or networks whose forwarded headers are believed.")
    ] = ()
    user_header: Annotated[str, Meta(description="The header in which a trusted proxy names the user.")] = ""
    groups_header: Annotated[
        str, Meta(description="The header in which it lists the user's groups, separated by commas.")
    ] = ""
    access: tuple[AccessRule, ...] = ()
    log_queries: Annotated[
        bool, Meta(description="Count queries by day for the dashboard. Addresses are never kept.")
    ] = True
    cache_seconds: Annotated[
        int,
        Meta(
            ge=0,
            le=86400,
            description="How long a caching proxy may repeat a public answer without asking; 0 forbids it to.",
        ),
    ] = 5
    jobs: JobSettings = JobSettings()

    @property
    def naming_headers(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.user_header, self.groups_header)))

    def __post_init__(self) -> None:
        _must_match("public_url", [self.public_url], _ORIGIN + r"[\w./~-]*", "https://example.org/search/")
        _must_match("cors_origins", self.cors_origins, rf"\*|{_ORIGIN}/?", "https://example.org")
        _must_match("asset_origins", self.asset_origins, _ORIGIN + "/?", "https://example.org")
        _must_match("user_header", [self.user_header], r"[a-z0-9-]+", "Remote-User")
        _must_match("groups_header", [self.groups_header], r"[a-z0-9-]+", "Remote-Groups")
        for network in self.trusted_proxies:
            ip_network(network)


class Owner(Section, frozen=True):
    """One `[[mail.owner]]` table: who hears about a site or a folder of it."""

    url: Annotated[str, Meta(description="The site or folder.")]
    address: Annotated[str, Meta(min_length=1, description="Its owner's mail address.")]
    stale_days: Annotated[
        Annotated[int, Meta(ge=0)] | None, Meta(description="In place of `mail.stale_days`.")
    ] = None

    def __post_init__(self) -> None:
        check_places(self.url)
        _must_match("address", [self.address], MAIL_ADDRESS.pattern, "name@example.org")


class Check(Section, frozen=True):
    """One `[[mail.check]]` table: a search that must keep working. It is tried after each crawl."""

    query: Annotated[str, Meta(min_length=1, description="What a visitor types.")]
    url: Annotated[str, Meta(description="The page that it must show.")]
    top: Annotated[int, Meta(ge=1, le=100, description="Among so many first results.")] = 3

    def __post_init__(self) -> None:
        check_places(self.url)


class MailSettings(Section, frozen=True):
    host: Annotated[str, Meta(description="The SMTP server. No mail is sent until it is set.")] = ""
    port: Annotated[
        int, Meta(ge=0, le=65535, description="Its port. Default: 587, 465 or 25, by `security`.")
    ] = 0
    security: Annotated[
        Literal["starttls", "tls", "none"], Meta(description="How the connection is encrypted.")
    ] = "starttls"
    user: Annotated[
        str, Meta(description="The name to sign in with. SCAVO_MAIL_PASSWORD holds the password.")
    ] = ""
    sender: Annotated[str, Meta(description="The address that notices come from.")] = ""
    admin: Annotated[str, Meta(description="Who hears about whatever has no owner.")] = ""
    stale_days: Annotated[
        int, Meta(ge=0, description="Report pages not updated for so many days; 0 is never.")
    ] = 0
    repeat_days: Annotated[
        int, Meta(ge=1, description="Days before an owner is reminded of the same things.")
    ] = 7
    page_domains: Annotated[
        tuple[str, ...], Meta(description="Mail domains to which a page's `htdig-email` may send notices.")
    ] = ()
    owner: tuple[Owner, ...] = ()
    check: tuple[Check, ...] = ()

    def __post_init__(self) -> None:
        _must_match("sender", [self.sender], MAIL_ADDRESS.pattern, "search@example.org")
        _must_match("admin", [self.admin], MAIL_ADDRESS.pattern, "name@example.org")
        if self.host and not self.sender:
            raise ValueError("`sender` must be set together with `host`")
        if self.user and self.security == "none":
            raise ValueError("`user` needs `security`, or the password would travel in the clear")
