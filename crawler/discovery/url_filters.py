"""The rules that keep a URL out of a crawl, each with the reason that `why` gives."""

import re
from collections.abc import Callable

from crawler.addon import CrawlConfig
from crawler.options import Options
from indexer.extract import file_types
from indexer.lifecycle.visibility import Rules
from indexer.model.page import Page
from indexer.urls.identity import origin_of
from indexer.urls.parameters import with_chosen
from indexer.urls.scope import first_match, is_inside
from indexer.urls.subtrees import page_place, subtrees_of

REPEATING = "its path repeats itself, as when a relative link leads ever deeper"
_SIGN_OUT = re.compile(r"[/=](?:log|sign)[-_]?(?:out|off)(?:\.\w+)?(?:[/?&]|$)", re.IGNORECASE)
_CODE = ("css", "js", "mjs", "map", "wasm")
_MAX_CYCLE, _CYCLES = 4, 3


class UrlFilters:
    def __init__(self, options: Options, config: CrawlConfig) -> None:
        self._options, self._config = options, config
        self.rules = Rules()
        """Those of the store, as of the crawl's last save. Its exclusions hold for starts as well as for links."""
        self.by_bounds: Callable[[str], str] = lambda _: ""
        """Why the spider may not ask for a URL, not even to judge another page."""
        self.rewrites = any(
            site.crawl.drop_parameters or site.crawl.keep_parameters is not None for site in config.sites
        )

    def rewritten(self, url: str) -> str:
        """The URL with only the parameters that its site's settings keep."""
        if not (self.rewrites and "?" in url):
            return url
        site = self._config.site_of(url).crawl
        return with_chosen(url, site.keep_parameters, site.drop_parameters)

    def refusal(self, url: str, root: str) -> str:
        """Why a link to the URL may not be followed; empty if it may."""
        if not root:
            return "the crawl was to fetch only the addresses that it was given"
        if not is_inside(url, root):
            return f"it lies outside {root}"
        by_rule = self.by_exclusion(url) or self.by_pattern(url) or self.by_bounds(url)
        return by_rule or self._by_shape(url) or self._by_type(url)

    def by_exclusion(self, url: str) -> str:
        return self.rules.exclusion(url)

    def rule_left_behind(self, old_root: str, new_root: str) -> str:
        """A rule that hides pages under one root and would not hide them under the other; empty if there is none."""
        old_place = subtrees_of(old_root)[-1] + "/"
        places = (*self.rules.policy.sites, *self.rules.exclusions)
        inner = sorted(place.removeprefix(old_place) for place in places if place.startswith(old_place))
        # A pattern for more than the root, such as `example.org/*.pdf`, is tried by its part from the star on.
        wider = [place.partition("*") for place in self.rules.exclusions if "*" in place]
        inner += [star + rest for start, star, rest in wider if old_place.startswith(start)]
        for path in ("", *inner):
            old, new = old_root + path, new_root + path
            if self.by_exclusion(new):
                continue
            if self.rules.excluded_branch(old):
                return f"{old} is excluded"
            if self.rules.privacy(Page(0, old)) and not self.rules.privacy(Page(0, new)):
                return f"{old} is private"
            if page_place(old) == page_place(new):  # a table's patterns hold there too
                continue
            before, after = (self._config.site_of(url).crawl for url in (old, new))
            if lost := {*before.exclude, *before.exclude_extensions} - {
                *after.exclude,
                *after.exclude_extensions,
            }:
                return f"the settings of {old} exclude {min(lost)!r}"
        return ""

    def by_pattern(self, url: str, including: bool = True) -> str:
        site = self._config.site_of(url).crawl
        if self._options.exclude and (pattern := first_match(url, self._options.exclude)):
            return f"it matches {pattern!r} in the crawl's exclude"
        for source, include in (("the crawl's", self._options.include), ("the site's", site.include)):
            if including and include and not first_match(url, include):
                return f"it matches nothing in {source} include ({', '.join(include)})"
        if site.has_credentials and _SIGN_OUT.search(url):
            return "it would sign the crawler out"
        return ""

    def _by_shape(self, url: str) -> str:
        limits = self._config.crawl
        path, _, query = url.removeprefix(origin_of(url)).partition("?")
        if len(url) > limits.max_url_length:
            return f"it is longer than {limits.max_url_length:,} characters (crawl.max_url_length)"
        if query and query.count("&") >= limits.max_parameters:
            return f"it has more than {limits.max_parameters} parameters (crawl.max_parameters)"
        return REPEATING if _repeats(path.split("/")[1:-1]) else ""

    def _by_type(self, url: str) -> str:
        if url.endswith((".html", "/")) and not self._config.sites:
            return ""
        handling = file_types.handling(url, "", self._config.site_of(url).text, self._config.reading)
        if handling is file_types.Handling.SKIP or (
            handling is file_types.Handling.READ and file_types.extension(url) in _CODE
        ):
            return file_types.skip_reason(url, "")
        return ""


def _repeats(folders: list[str]) -> bool:
    """Whether the path ends in the same folders, over and over. `/2001/01/01/` and `/a/a/a/` do not."""
    for length in range(1, min(_MAX_CYCLE, len(folders) // _CYCLES) + 1):
        cycles = _CYCLES + 1 if length == 1 else _CYCLES
        cycle = folders[-length:]
        if cycle * cycles == folders[-length * cycles :] and not "".join(cycle).isdigit():
            return True
    return False
