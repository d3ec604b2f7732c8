"""Settings that govern fetching. They hold no secrets, only the names of environment variables."""

from ipaddress import ip_network
from typing import Annotated

from msgspec import Meta

from indexer.config.section import Section, about, check_urls

Names = tuple[str, ...]


class CrawlSettings(Section, frozen=True):
    max_size_mb: Annotated[float, about("Larger responses are not downloaded.", gt=0, le=1000)] = 32
    timeout: Annotated[float, about("Seconds that one response may take.", gt=0)] = 60
    parallel: Annotated[
        int, about("How many requests to one host may be open at once, in all crawlers.", ge=1, le=64)
    ] = 4
    stranger_delay: Annotated[
        float, about("Seconds between requests to a host that you did not name.", ge=0, le=60)
    ] = 1
    user_agent: Annotated[
        str, about("Sent with each request. robots.txt is always read for `scavo`.", pattern=r"^[ -~]+\Z")
    ] = "Scavo/0.1 (site search crawler)"
    refresh_days: Annotated[float, about("Days after which `refresh` fetches a page again.", ge=0)] = 10
    hold_share: Annotated[
        float,
        about(
            "Hold a crawl for approval if a site would lose more than this share of its pages; 1 is never.",
            ge=0,
            le=1,
        ),
    ] = 0.3
    max_url_length: Annotated[int, about("Links to longer URLs are not followed.", ge=20, le=8192)] = 2000
    max_parameters: Annotated[int, about("Links with more query parameters are not followed.", ge=0)] = 12
    trap_pages: Annotated[
        int,
        about("This many similar URLs in a row with no new text, far from the start, count as a trap.", ge=1),
    ] = 60
    allow_networks: Annotated[
        Names, about("Private networks, such as `10.0.0.0/8`, that links and redirects may lead into.")
    ] = ()
    proxy: Annotated[
        str, about("An HTTP proxy's URL. Default: `http_proxy` and `https_proxy`, which may hold a password.")
    ] = ""
    ca_file: Annotated[
        str, about("A PEM file of extra certificate authorities to trust, such as an intranet's own.")
    ] = ""

    browser: Annotated[
        str, about("The program that runs pages' scripts, such as `chromium`. Default: Lightpanda.")
    ] = ""

    def __post_init__(self) -> None:
        for network in self.allow_networks:
            ip_network(network, strict=False)
        if "@" in self.proxy:
            raise ValueError(
                "`proxy` may not hold a password; set http_proxy and https_proxy in the environment"
            )


class LoginSettings(Section, frozen=True):
    url: Annotated[str, about("The page with the sign-in form, on the site's own origin.")] = ""
    fields: Annotated[dict[str, str], about("Other form fields to fill in, by name.")] = {}  # noqa: RUF012
    fields_env: Annotated[
        dict[str, str], about("Other form fields, and the environment variables that hold their values.")
    ] = {}  # noqa: RUF012 (msgspec copies it)

    def __post_init__(self) -> None:
        if not self.url and (self.fields or self.fields_env):
            raise ValueError("`login` needs the `url` of its form")


class SiteCrawlSettings(Section, frozen=True):
    start: Annotated[
        Names, about("Where a crawl of this site begins. `scavo crawl` alone crawls each site that has it.")
    ] = ()
    depth: Annotated[Annotated[int, Meta(ge=0)] | None, about("Most links to follow from the start.")] = None
    max_pages: Annotated[Annotated[int, Meta(ge=1)] | None, about("Stop after this many pages.")] = None
    include: Annotated[Names, about("Follow only URLs that contain one of these.")] = ()
    exclude: Annotated[
        Names,
        about("Never fetch URLs that contain one of these. `*` is any text, `^` the start and `$` the end."),
    ] = ()
    exclude_extensions: Annotated[Names, about("Never fetch files whose names end in one of these.")] = ()
    drop_parameters: Annotated[Names, about('Query parameters to remove from links; `["*"]` for all.')] = ()
    keep_parameters: Annotated[Names | None, about("If set, all other query parameters are removed.")] = None
    delay: Annotated[float, about("The least time between requests, in seconds.", ge=0, le=60)] = 0
    refresh_days: Annotated[Annotated[float, Meta(ge=0)] | None, about("Overrides `crawl.refresh_days`.")] = (
        None
    )
    render: Annotated[
        bool | None,
        about("`true`: run every page's scripts. `false`: never. Default: where a sample gains from it."),
    ] = None
    user: Annotated[str, about("The user name, for the `login` form or else for Basic authentication.")] = ""
    password_env: Annotated[str, about("The environment variable that holds the user's password.")] = ""
    headers_env: Annotated[
        dict[str, str], about("Request headers, and the environment variables that hold their values.")
    ] = {}  # noqa: RUF012 (msgspec copies it)
    cookies_env: Annotated[str, about("The environment variable that holds cookies: `a=1; b=2`.")] = ""
    login: LoginSettings = LoginSettings()
    public: Annotated[
        bool | None,
        about(
            "`true`: everyone finds the pages, even if they are fetched with credentials. `false`: they are private."
        ),
    ] = None

    def __post_init__(self) -> None:
        check_urls(*self.start)
        if bool(self.user) != bool(self.password_env):
            raise ValueError("`user` and `password_env` go together")

    @property
    def has_credentials(self) -> bool:
        return bool(self.user or self.headers_env or self.cookies_env or self.login.url)
