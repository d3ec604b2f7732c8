"""Finds settings that are well formed but could never take effect.

They are named, and yet the file is used. A running server keeps its last good settings, so to refuse the file
would also refuse an edit in it that takes access away.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import asdict

from indexer.config.crawl import SiteCrawlSettings
from indexer.config.home import Home
from indexer.config.mistakes import located
from indexer.config.pins import Pin
from indexer.config.settings import Settings, Site, parse_as_written, settings_text
from indexer.config.toml_statements import KeyPath
from indexer.config.web import WebSettings
from indexer.errors import ScavoError
from indexer.urls.patterns import why_never_matching

_FOR_FOLDERS = ("exclude", "exclude_extensions", "public")


class Finding(NamedTuple):
    path: KeyPath
    """Within the table that was examined."""
    cause: str


def settings_without_effect(home: Home, table: str = "") -> list[str]:
    """Words each finding with its file and line. `table` limits them to one table at the top."""
    text = settings_text(home)
    return [
        f"{home.settings_file}: {located(text, path, cause)}"
        for path, cause in _in_settings(parse_as_written(home, text))
        if table in ("", path[0])
    ]


def check_site_rules(home: Home) -> None:
    """Refuses to crawl or read a folder while a rule for a site does nothing. It may be meant to keep pages out."""
    if found := settings_without_effect(home, "site"):
        raise ScavoError(found[0])


def _in_settings(settings: Settings) -> Iterator[Finding]:
    for index, site in enumerate(settings.site):
        yield from _under(("site", index), findings_in_site(site))
    for index, owner in enumerate(settings.mail.owner):
        yield from _under(("mail", "owner", index, "url"), _in_place(owner.url))
    yield from _under(("web",), _in_access(settings.web))
    yield from _under(("pin",), _in_pins(settings.pin))


def _under(table: KeyPath, findings: Iterator[Finding]) -> Iterator[Finding]:
    return (Finding(table + path, cause) for path, cause in findings)


def _in_place(url: str) -> Iterator[Finding]:
    """Examines a URL that stands for itself and for all that lies under it."""
    if not url:
        yield Finding((), "An empty `url` matches no page. Name a site or a folder")
    elif "*" in url:
        yield Finding(
            (), f"{url} matches no page: `*` has no meaning here. A URL takes in all that lies under it"
        )


def findings_in_site(site: Site) -> Iterator[Finding]:
    url, crawl, text = site.url, site.crawl, site.text
    yield from _under(("url",), _in_place(url))
    if url.startswith("file:"):
        for key, default in asdict(SiteCrawlSettings()).items():
            if key not in _FOR_FOLDERS and getattr(crawl, key) != default:
                usable = ", ".join(_FOR_FOLDERS)
                yield Finding(("crawl", key), f"`{key}` is for a web site. A local folder takes {usable}")
    for index, table in enumerate(text.selectors):
        for cause in filter(None, map(why_never_matching, table.match)):
            yield Finding(("text", "selectors", index, "match"), cause)
    pattern_lists = {
        ("crawl", "include"): crawl.include,
        ("crawl", "exclude"): crawl.exclude,
        ("text", "noindex"): text.noindex,
    }
    for path, patterns in pattern_lists.items():
        for cause in filter(None, map(why_never_matching, patterns)):
            yield Finding(path, cause)
    for key in ("drop_parameters", "keep_parameters"):
        for name in getattr(crawl, key) or ():
            if re.search(r"^\?|[=&]|, ", name):
                yield Finding(("crawl", key), f"{name!r} is not one parameter's name, such as 'sort'")
    extension_lists = {
        ("crawl", "exclude_extensions"): crawl.exclude_extensions,
        ("text", "only_types"): text.only_types,
        ("text", "skip_types"): text.skip_types,
        ("text", "catalogue"): () if isinstance(text.catalogue, bool) else text.catalogue,
    }
    for path, extensions in extension_lists.items():
        for extension in extensions:
            if not re.fullmatch(r"[*.]*[^\s,;|*.][^\s,;|*]*", extension.strip()):
                yield Finding(
                    path, f'{extension!r} is not one extension. Write a list such as ["pdf", "doc"]'
                )


def _in_access(web: WebSettings) -> Iterator[Finding]:
    """The `[[web.access]]` tables that let nobody in."""
    for index, rule in enumerate(web.access):
        for url in rule.under:
            yield from _under(("access", index, "under"), _in_place(url))
        if not (rule.users or rule.groups):
            yield Finding(("access", index), "This `[[web.access]]` table names no user and no group")
        elif web.oidc.issuer:
            continue
        elif not web.trusted_proxies:
            yield Finding(
                ("access", index),
                "`[[web.access]]` lets nobody in without `web.trusted_proxies` or `[web.oidc]`",
            )
        elif rule.users and not web.user_header:
            yield Finding(("access", index, "users"), "`users` lets nobody in without `web.user_header`")
        elif rule.groups and not web.groups_header:
            yield Finding(("access", index, "groups"), "`groups` lets nobody in without `web.groups_header`")


def _in_pins(pins: Sequence[Pin]) -> Iterator[Finding]:
    for index, pin in enumerate(pins):
        if not pin.urls:
            yield Finding((index,), f"The pin for {pin.query!r} has no address")
