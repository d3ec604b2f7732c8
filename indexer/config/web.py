"""Settings of the web pages, of the jobs that the admin starts, and of the notices sent by mail."""

import re
from collections.abc import Iterable
from ipaddress import ip_network
from typing import Annotated, Literal

from msgspec import Meta

from indexer.config.section import Section, about, check_urls

Language = Literal["en", "de", "es", "fr", "he", "it", "zh"]

MAIL_ADDRESS = re.compile(r"[\w.+'-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)*", re.ASCII | re.IGNORECASE)
SCRAPYD_PASSWORD = "SCAVO_SCRAPYD_PASSWORD"
OIDC_SECRET = "SCAVO_OIDC_SECRET"
_HOST = r"(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?"
_ORIGIN = f"https?://{_HOST}"
_SCRAPYD = rf"https?://(?:[\w.%+-]+@)?{_HOST}(?:/\S*)?"


def _must_match(name: str, values: Iterable[str], pattern: str, example: str) -> None:
    for value in values:
        if value and not re.fullmatch(pattern, value, re.ASCII | re.IGNORECASE):
            raise ValueError(f"`{name}` must look like {example}, not {value!r}")


def check_origins(name: str, origins: Iterable[str]) -> None:
    _must_match(name, origins, _ORIGIN + "/?", "https://example.org")


class AccessRule(Section, frozen=True):
    """One `[[web.access]]` table: the role of some users and groups, as the provider or the proxy names them."""

    users: Annotated[
        tuple[str, ...],
        about("User names. `*` is every user who is named, and `*@example.org` those of a domain."),
    ] = ()
    groups: Annotated[tuple[str, ...], about("Group names.")] = ()
    role: Annotated[
        Literal["reader", "owner", "admin"],
        about(
            "A `reader` sees private pages, an `owner` also manages them, and an `admin` may do everything."
        ),
    ] = "reader"
    under: Annotated[tuple[str, ...], about("The sites or folders that they see or own. Default: all.")] = ()

    def __post_init__(self) -> None:
        check_urls(*self.under)
        if self.role == "owner" and not self.under:
            raise ValueError("the role `owner` needs `under`, the sites or folders that they own")
        if self.role == "admin" and self.under:
            raise ValueError("the role `admin` has every site; leave out `under`, or use the role `owner`")
        if self.role != "reader" and "*" in self.users:
            raise ValueError(f"`*` cannot have the role `{self.role}`; name the users or a group")


class OidcSettings(Section, frozen=True):
    issuer: Annotated[
        str, about("The OpenID Connect provider's issuer address. Setting it turns single sign-on on.")
    ] = ""
    client_id: Annotated[
        str, about(f"Scavo's name at the provider. {OIDC_SECRET} holds the client's secret, if it has one.")
    ] = ""
    label: Annotated[str, about('What follows "Sign in with" on the button.', min_length=1)] = (
        "single sign-on"
    )
    scopes: Annotated[
        tuple[str, ...], about("What to ask for besides `openid`. Some providers need `groups`.")
    ] = (
        "email",
        "profile",
    )
    user_claim: Annotated[str, about("The claim that names the user.", min_length=1)] = "email"
    groups_claim: Annotated[
        str, about("The claim that lists their groups. A dot goes into a claim, as in `realm_access.roles`.")
    ] = "groups"

    def __post_init__(self) -> None:
        if self.issuer and not is_safe_for_sign_in(self.issuer):
            raise ValueError("`issuer` must look like https://login.example.org/; only loopback may use http")
        if bool(self.issuer) != bool(self.client_id):
            raise ValueError("`issuer` and `client_id` must be set together")


def is_safe_for_sign_in(url: str) -> bool:
    """Whether a provider's address is https, or on this machine."""
    pattern = rf"(?:https://{_HOST}|http://(?:localhost|127(?:\.\d+){{3}}|\[::1\])(?::\d+)?)(?:/\S*)?"
    return bool(re.fullmatch(pattern, url, re.ASCII | re.IGNORECASE))


class JobSettings(Section, frozen=True):
    parallel: Annotated[int, about("Crawls that run at once.", ge=1, le=64)] = 2
    scrapyd: Annotated[
        str | tuple[str, ...],
        about(
            "The address of a scrapyd that runs the crawls, or a list of several. Default: this machine. "
            f"For `http://user@host:6800`, {SCRAPYD_PASSWORD} holds the password."
        ),
    ] = ""
    project: Annotated[str, about("Scavo's project name on that scrapyd.")] = "scavo"

    def __post_init__(self) -> None:
        for address in self.nodes:
            # The messages leave the address out, since any part of a faulty one may be a password.
            if re.search(r":.*@", address.partition("://")[2] or address, re.DOTALL):
                raise ValueError(f"`scrapyd` may not hold a password; put it into {SCRAPYD_PASSWORD}")
            if not re.fullmatch(_SCRAPYD, address, re.ASCII | re.IGNORECASE):
                raise ValueError("`scrapyd` must look like http://127.0.0.1:6800 or http://user@host:6800")

    @property
    def nodes(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.scrapyd] if isinstance(self.scrapyd, str) else self.scrapyd))


class WebSettings(Section, frozen=True):
    title: Annotated[str, about("The name at the top of the search page.")] = ""
    language: Annotated[
        Language, about("The page's language if the browser asks for none of de, en, es, fr, he, it and zh.")
    ] = "en"
    public_url: Annotated[
        str, about("The address at which visitors reach Scavo, with its path prefix if any.")
    ] = ""
    cors_origins: Annotated[
        tuple[str, ...], about("Origins whose scripts may call the API and show results; `*` is any.")
    ] = ()
    embed_on_crawled_sites: Annotated[
        bool, about("Let the dialog and the like show results on crawled sites in Scavo's own domain.")
    ] = True
    asset_origins: Annotated[
        tuple[str, ...],
        about("Origins from which your own templates load styles, scripts, fonts and images."),
    ] = ()
    trusted_proxies: Annotated[
        tuple[str, ...], about("Addresses or networks whose forwarded headers are trusted.")
    ] = ()
    user_header: Annotated[str, about("The header in which a trusted proxy names the user.")] = ""
    groups_header: Annotated[
        str, about("The header in which that proxy lists the user's groups, separated by commas.")
    ] = ""
    access: tuple[AccessRule, ...] = ()
    log_queries: Annotated[bool, about("Count searches and clicks by day. IP addresses are never kept.")] = (
        True
    )
    cache_seconds: Annotated[
        int,
        about("Seconds that a caching proxy may reuse a public answer; 0 turns this off.", ge=0, le=86400),
    ] = 5
    rate_limit: Annotated[
        int,
        about(
            "Requests a minute from one address, without a token or signing in; 0 is no limit.",
            ge=0,
            le=10**9,
        ),
    ] = 300_000
    jobs: JobSettings = JobSettings()
    oidc: OidcSettings = OidcSettings()

    @property
    def naming_headers(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.user_header, self.groups_header)))

    def grants_more_than(self, other: "WebSettings") -> bool:
        """Whether these settings have an access rule, or believe a provider or a proxy, that the others do not."""
        believes_more = self.oidc.issuer and self.oidc != other.oidc
        if self.naming_headers and not set(self.trusted_proxies) <= set(other.trusted_proxies):
            believes_more = True
        return bool(believes_more) or not set(self.access) <= set(other.access)

    def __post_init__(self) -> None:
        _must_match("public_url", [self.public_url], _ORIGIN + r"[\w./~-]*", "https://example.org/search/")
        _must_match("cors_origins", self.cors_origins, rf"\*|{_ORIGIN}/?", "https://example.org")
        check_origins("asset_origins", self.asset_origins)
        _must_match("user_header", [self.user_header], r"[a-z0-9-]+", "Remote-User")
        _must_match("groups_header", [self.groups_header], r"[a-z0-9-]+", "Remote-Groups")
        for network in self.trusted_proxies:
            ip_network(network)


class Owner(Section, frozen=True):
    """One `[[mail.owner]]` table: who gets the notices about a site or a folder of it."""

    url: Annotated[str, about("The site or folder.")]
    address: Annotated[str, about("Its owner's mail address.", min_length=1)]
    stale_days: Annotated[Annotated[int, Meta(ge=0)] | None, about("Overrides `mail.stale_days`.")] = None

    def __post_init__(self) -> None:
        check_urls(self.url)
        _must_match("address", [self.address], MAIL_ADDRESS.pattern, "name@example.org")


class Check(Section, frozen=True):
    """One `[[mail.check]]` table: a search that must keep working. It is tried after each change."""

    query: Annotated[str, about("What a visitor types.", min_length=1)]
    url: Annotated[str, about("The page that it must show.")]
    top: Annotated[int, about("The page must be among this many first results.", ge=1, le=100)] = 3
    site: Annotated[str, about("Search only this site or folder.")] = ""

    def __post_init__(self) -> None:
        check_urls(self.url, *filter(None, [self.site]))


class MailSettings(Section, frozen=True):
    host: Annotated[str, about("The SMTP server. No mail is sent until it is set.")] = ""
    port: Annotated[int, about("Its port. Default: 587, 465 or 25, by `security`.", ge=0, le=65535)] = 0
    security: Annotated[Literal["starttls", "tls", "none"], about("How the connection is encrypted.")] = (
        "starttls"
    )
    user: Annotated[str, about("The name to sign in with. SCAVO_MAIL_PASSWORD holds the password.")] = ""
    sender: Annotated[str, about("The address that notices come from.")] = ""
    admin: Annotated[str, about("The address for notices about pages that have no owner.")] = ""
    stale_days: Annotated[int, about("Report pages not updated for this many days; 0 is never.", ge=0)] = 0
    repeat_days: Annotated[int, about("Days before an owner is reminded of the same things.", ge=1)] = 7
    page_domains: Annotated[
        tuple[str, ...], about("Mail domains to which a page's `htdig-email` may send notices.")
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
