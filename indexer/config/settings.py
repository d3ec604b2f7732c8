"""Reads scavo.toml."""

import os
import tomllib
from collections.abc import Callable
from functools import cached_property
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from indexer.config.crawl import CrawlSettings, SiteCrawlSettings
from indexer.config.facets import BUILT_IN, Collection, Facet, full_collections, full_facets
from indexer.config.home import Home
from indexer.config.index import IndexSettings
from indexer.config.inheritance import CREDENTIALS, Table, inherited
from indexer.config.meaning import MeaningSettings
from indexer.config.mistakes import syntax_mistake, value_mistake
from indexer.config.pins import Pin, SiteSynonyms
from indexer.config.ranking import Boost, FuzzySettings, RankingSettings, boost_label
from indexer.config.reading import FieldRule, ReadingSettings, SiteTextSettings, published_root
from indexer.config.section import Section, about, check_urls
from indexer.config.store import StoreSettings
from indexer.config.web import MailSettings, WebSettings, check_origins
from indexer.errors import InputError, ScavoError
from indexer.schema import KEYWORD_FIELDS, Layout
from indexer.urls.identity import fingerprint
from indexer.urls.local_links import real_url
from indexer.urls.subtrees import subtrees_of, typed_page, typed_subtree

T = TypeVar("T")
S = TypeVar("S", bound=Section)

SERVER_VARIABLES = {"store": "SCAVO_STORE_URL", "index": "SCAVO_INDEX_URL"}
"""The variable of the environment that overrides the `url` of each table."""


class Site(Section, frozen=True):
    """One `[[site]]` table: settings for the pages under a URL. Once loaded, it has all that it inherits."""

    url: Annotated[str, about("The site, or the folder of it, that the table is about.")]
    crawl: SiteCrawlSettings = SiteCrawlSettings()
    text: SiteTextSettings = SiteTextSettings()
    name: Annotated[
        str, about("What results call it. Default: what the site calls itself.", max_length=100)
    ] = ""
    facets: Annotated[
        tuple[str, ...], about("Its named fields that are facets, as if `[facets]` had them.")
    ] = ()
    collections: Annotated[
        dict[str, Collection], about("Tabs for its pages alone. Each has the keys of `[collections.NAME]`.")
    ] = {}  # noqa: RUF012 (msgspec copies it)
    origins: Annotated[tuple[str, ...], about("Origins that are added to `web.cors_origins`.")] = ()

    def __post_init__(self) -> None:
        check_urls(*filter(None, [self.url]))
        check_origins("origins", self.origins)
        for url in (url for collection in self.collections.values() for url in collection.under):
            if not self.url or typed_subtree(real_url(self.url)) not in subtrees_of(
                typed_page(real_url(url))
            ):
                raise ValueError(f"{url} lies outside the site")


def _overlaid(base: S, other: S) -> S:
    """A table with those settings of the other one that are not at their defaults."""
    default = type(other)()
    given = {name: value for name, value in asdict(other).items() if value != getattr(default, name)}
    return replace(base, **given)


_OPERATORS = [operator for field in KEYWORD_FIELDS for operator in field.operators]
_RESERVED_NAMES = {*Layout().numbers, *_OPERATORS, "url", "self", "site"}
_ANY_SITE = Site(url="")


class Settings(Section, frozen=True, dict=True):
    crawl: CrawlSettings = CrawlSettings()
    reading: ReadingSettings = ReadingSettings()
    web: WebSettings = WebSettings()
    mail: MailSettings = MailSettings()
    ranking: RankingSettings = RankingSettings()
    fuzzy: FuzzySettings = FuzzySettings()
    meaning: MeaningSettings = MeaningSettings()
    store: StoreSettings = StoreSettings()
    index: IndexSettings = IndexSettings()
    site: tuple[Site, ...] = ()
    pin: tuple[Pin, ...] = ()
    synonym: tuple[SiteSynonyms, ...] = ()
    facets: dict[str, bool | str | Facet] = {}  # noqa: RUF012 (msgspec copies it)
    collections: dict[str, Collection] = {}  # noqa: RUF012 (msgspec copies it)

    def __post_init__(self) -> None:
        self.all_collections  # noqa: B018 (it checks them)
        layout = self.layout()
        if taken := _RESERVED_NAMES.intersection(layout.named):
            raise ValueError(f"A rule may not name its field `{min(taken)}`, which has a meaning already")
        names = [field.name for field in layout.fields]
        if unknown := self.ranking.weights.keys() - names:
            raise ValueError(
                f"`ranking.weights` names `{min(unknown)}`, but the fields are {', '.join(names)}"
            )

    @cached_property
    def all_facets(self) -> dict[str, Facet]:
        of_sites = {name: True for site in self.site for name in site.facets if name not in self.facets}
        return full_facets(self.facets | of_sites)

    @cached_property
    def all_collections(self) -> dict[str, Collection]:
        """The built-in ones too, in the order of their tabs."""
        own = dict(self.collections)
        for site in self._by_place.values():
            for name, collection in site.collections.items():
                if name in own or name in BUILT_IN:
                    raise ValueError(f"The name `{name}` is taken by another collection. Choose another")
                own[name] = replace(collection, under=collection.under or (site.url,))
        return full_collections(own)

    def boosts(self) -> list[Boost]:
        """A collection that does not exist has no pages."""
        named = {f"collection:{name}": each.filters() for name, each in self.all_collections.items()}
        return [
            Boost(place, named.get(label := boost_label(place), ((label,),)), factor)
            for place, factor in self.ranking.boosts.items()
        ]

    def layout(self) -> Layout:
        rules = {"*": self._facet_rules} | {
            place: site.text.fields
            for place, site in self._by_place.items()
            if site.text.fields != self._tables_above(typed_page(site.url))[-2].text.fields
        }
        named = tuple(sorted({name for fields in rules.values() for name in fields}))
        digest = fingerprint(msgspec.msgpack.encode(rules, order="deterministic"))
        return Layout(named, rules=str(digest) if named else "")

    @cached_property
    def _facet_rules(self) -> dict[str, FieldRule]:
        return {name: rule for name, facet in self.all_facets.items() if (rule := facet.rule())}

    def site_of(self, url: str, file: str | None = None) -> Site:
        """The `[[site]]` table whose URL lies closest above `url`; defaults if there is none.

        A published file also gets the text settings of the table for its `file:` address. All get the rules of
        `[facets]`, unless they have their own for those fields.
        """
        site = self._tables_above(url)[-1]
        on_disk = self._tables_above(file)[-1] if file and file != url else _ANY_SITE
        if not (on_disk.url or self._facet_rules):
            return site
        if (key := (site.url, on_disk.url)) not in self._joined:
            text = _overlaid(site.text, on_disk.text)
            self._joined[key] = replace(site, text=replace(text, fields=self._facet_rules | text.fields))
        return self._joined[key]

    def signing_in(self, site: Site) -> Site:
        """The table that gave this one its credentials. They go to that table's origin alone, in one session."""
        for outer in reversed(self._tables_above(typed_page(site.url))):
            if not outer.url or any(
                getattr(outer.crawl, key) != getattr(site.crawl, key) for key in CREDENTIALS
            ):
                break
            site = outer
        return site

    def _tables_above(self, url: str) -> list[Site]:
        """The defaults, and then each table from the outermost to the closest."""
        places = subtrees_of(url) if self.site else ()
        return [_ANY_SITE, *(self._by_place[place] for place in places if place in self._by_place)]

    @cached_property
    def _by_place(self) -> dict[str, Site]:
        return {typed_subtree(site.url): site for site in self.site if site.url}

    @cached_property
    def _joined(self) -> dict[tuple[str, str], Site]:
        return {}


class _Servers(Struct):
    store: StoreSettings = StoreSettings()
    index: IndexSettings = IndexSettings()


def load_settings(home: Home) -> Settings:
    return parse_settings(home, settings_text(home))


def settings_text(home: Home) -> str:
    """The text of scavo.toml. A missing file counts as empty, unless it had rules."""
    text = read_text(home.settings_file)
    if text is None and home.has_rules_file.exists():
        raise lost_settings(home)
    return text or ""


def lost_settings(home: Home) -> ScavoError:
    return ScavoError(
        f"{home.settings_file} is missing. It had rules for sites or folders, which may keep pages private. "
        "Put it back, or restore a backup. To go on without those rules, create an empty file in its place."
    )


def parse_settings(home: Home, text: str) -> Settings:
    """The settings that this text of scavo.toml gives. An error names the file and the line."""
    as_written = parse_as_written(home, text)  # so that a mistake is reported where it was made
    if as_written.site or as_written.web.access or as_written.reading.local_urls:
        return _parse(home, text, Settings, _completed)
    return as_written


def parse_as_written(home: Home, text: str) -> Settings:
    """As `parse_settings`, but each table stands for itself, in the file's order, and inherits nothing."""
    return _parse(home, text, Settings, _as_written)


def store_url(home: Home) -> str:
    """The URL of the PostgreSQL store; empty for SQLite. Mistakes in other settings are ignored."""
    text = read_text(home.settings_file) or ""
    is_needed = "store" in text and not os.environ.get(SERVER_VARIABLES["store"])
    return _parse(home, text if is_needed else "", _Servers, _as_written).store.url


def _parse(home: Home, text: str, kind: type[T], tables_of: Callable[[str], Table]) -> T:
    def load(source: str) -> T:
        return msgspec.convert(tables_of(source), kind)

    try:
        return load(text)
    except tomllib.TOMLDecodeError as error:
        mistake = syntax_mistake(text, error)
    except msgspec.ValidationError as error:
        mistake = value_mistake(text, error, kind, load)
    raise ScavoError(f"{home.settings_file}: {mistake}")


def _as_written(text: str) -> Table:
    return _overridden(tomllib.loads(text))


def _completed(text: str) -> Table:
    """Valid tables with what they inherit, and with their URLs spelled as pages have them."""
    tables = _as_written(text)
    tables["site"] = inherited([site for site in tables.get("site", ()) if site["url"]])
    if origins := [origin for site in tables["site"] for origin in site.get("origins", ())]:
        web = tables.setdefault("web", {})
        web["cors_origins"] = list(dict.fromkeys([*web.get("cors_origins", ()), *origins]))
    for rule in tables.get("web", {}).get("access", ()):
        rule["under"] = [real_url(url) for url in rule.get("under", ())]
    if folders := tables.get("reading", {}).get("local_urls"):
        tables["reading"]["local_urls"] = {published_root(url): folder for url, folder in folders.items()}
    return tables


def _overridden(tables: dict[str, Any]) -> dict[str, Any]:
    for name, variable in SERVER_VARIABLES.items():
        if (url := os.environ.get(variable, "").strip()) and isinstance(tables.setdefault(name, {}), dict):
            check_server(name, url, variable)
            tables[name]["url"] = url
    return tables


def check_server(table: str, url: str, source: str) -> None:
    """Checks a server's URL that is not from the file. `source` names its origin in the error."""
    try:
        msgspec.convert({table: {"url": url}}, _Servers)
    except msgspec.ValidationError as error:
        raise InputError(f"{source}: {str(error).partition(' - at `')[0]}.") from None


def read_text(path: Path) -> str | None:
    """The text of a file that the operator edits; None if there is no such file."""
    try:
        return decoded(path, path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise ScavoError(f"Cannot read {path}: {error.strerror}.") from None


def decoded(path: Path, content: bytes) -> str:
    """The text of a file's content, with plain line ends. `path` names the file in an error."""
    try:
        return TextIOWrapper(BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ScavoError(f"{path} is not UTF-8; save it in that encoding (at line {line}).") from None
