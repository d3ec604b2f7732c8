"""Settings that govern fetching. No secret is one: settings name the environment variables that hold them."""

from ipaddress import ip_network
from typing import Annotated

from msgspec import Meta, field

from indexer.config.section import Section, check_places

Names = tuple[str, ...]


class CrawlSettings(Section, frozen=True):
    max_size_mb: Annotated[float, Meta(gt=0, le=1000, description="Larger responses are not downloaded.")] = (
        32
    )
    timeout: Annotated[float, Meta(gt=0, description="Seconds that one response may take.")] = 60
    parallel: Annotated[
        int, Meta(ge=1, le=64, description="Requests open at once to one host, by all crawlers together.")
    ] = 4
    stranger_delay: Annotated[
        float, Meta(ge=0, le=60, description="Seconds between requests to a host that you did not name.")
    ] = 1
    user_agent: Annotated[
        str,
        Meta(
            pattern=r"^[ -~]+\Z", description="Sent with each request. robots.txt is always read for `scavo`."
        ),
    ] = "Scavo/0.1 (site search crawler)"
    refresh_days: Annotated[
        float, Meta(ge=0, description="Days after which `refresh` asks for a page again.")
    ] = 10
    hold_share: Annotated[
        float,
        Meta(
            ge=0,
            le=1,
            description="A crawl that would cost a site more than this share of its pages is held. 1: never.",
        ),
    ] = 0.3
    max_url_length: Annotated[
        int, Meta(ge=20, le=8192, description="Links to longer URLs are not followed.")
    ] = 2000
    max_parameters: Annotated[
        int, Meta(ge=0, description="Links with more query parameters are not followed.")
    ] = 12
    trap_pages: Annotated[
        int,
        Meta(
            ge=1,
            description="So many like URLs in a row that say nothing new, far from the start, are a trap.",
        ),
    ] = 60
    allow_networks: Annotated[
        Names,
        Meta(description="Private networks, such as `10.0.0.0/8`, that links and redirects may lead into."),
    ] = ()
    proxy: Annotated[
        str,
        Meta(
            description="An HTTP proxy's URL. Default: `http_proxy` and `https_proxy`, which may hold a password."
        ),
    ] = ""
    ca_file: Annotated[
        str,
        Meta(
            description="A PEM file of further certificate authorities to trust, such as an intranet's own."
        ),
    ] = ""

    def __post_init__(self) -> None:
        for network in self.allow_networks:
            ip_network(network, strict=False)
        if "@" in self.proxy:
            raise ValueError(
                "`proxy` may not hold a password; set http_proxy and https_proxy in the environment"
            )


class LoginSettings(Section, frozen=True):
    url: Annotated[str, Meta(description="The page with the sign-in form, on the site's own origin.")] = ""
    fields: Annotated[dict[str, str], Meta(description="Further fields to fill in, by name.")] = field(
        default_factory=dict
    )
    fields_env: Annotated[
        dict[str, str],
        Meta(description="Further fields, and the environment variables that hold their values."),
    ] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.url and (self.fields or self.fields_env):
            raise ValueError("`login` needs the `url` of its form")


class SiteCrawlSettings(Section, frozen=True):
    start: Annotated[
        Names,
        Meta(
            description="Where a crawl of this site begins. `scavo crawl` alone crawls each site that has it."
        ),
    ] = ()
    depth: Annotated[Annotated[int, Meta(ge=0)] | None, Meta(description="The default of `-a depth`.")] = None
    max_pages: Annotated[
        Annotated[int, Meta(ge=1)] | None, Meta(description="The default of `-a max_pages`.")
    ] = None
    include: Annotated[Names, Meta(description="Follow only URLs that contain one of these.")] = ()
    exclude: Annotated[
        Names,
        Meta(
            description="Never fetch URLs that contain one of these. `*` is any text; `^` and `$` are the ends."
        ),
    ] = ()
    exclude_extensions: Annotated[
        Names, Meta(description="Never fetch files whose names end in one of these.")
    ] = ()
    drop_parameters: Annotated[
        Names, Meta(description='Query parameters to take out of links; `["*"]` for all.')
    ] = ()
    keep_parameters: Annotated[
        Names | None, Meta(description="If set, all other query parameters are taken out.")
    ] = None
    delay: Annotated[float, Meta(ge=0, le=60, description="Seconds between requests, at least.")] = 0
    refresh_days: Annotated[
        Annotated[float, Meta(ge=0)] | None, Meta(description="In place of `crawl.refresh_days`.")
    ] = None
    user: Annotated[
        str, Meta(description="The user name, for the `login` form or else for Basic authentication.")
    ] = ""
    password_env: Annotated[
        str, Meta(description="The environment variable that holds the user's password.")
    ] = ""
    headers_env: Annotated[
        dict[str, str],
        Meta(description="Request headers, and the environment variables that hold their values."),
    ] = field(default_factory=dict)
    cookies_env: Annotated[
        str, Meta(description="The environment variable that holds cookies: `a=1; b=2`.")
    ] = ""
    login: LoginSettings = LoginSettings()
    public: Annotated[
        bool, Meta(description="Let everyone find the pages that are fetched with credentials.")
    ] = False

    def __post_init__(self) -> None:
        check_places(*self.start)
        if bool(self.user) != bool(self.password_env):
            raise ValueError("`user` and `password_env` go together")

    @property
    def has_credentials(self) -> bool:
        return bool(self.user or self.headers_env or self.cookies_env or self.login.url)
