"""Translates ht://Dig's attributes into Scavo's settings, and notes what does not carry over."""

import math
import os
import re
import shlex
import shutil
from typing import Any

from indexer.config.crawl import CrawlSettings
from indexer.config.ranking import RankingSettings
from indexer.errors import InputError
from indexer.htdig.conf import HtdigConf, read_file
from indexer.htdig.url_patterns import url_patterns
from indexer.schema import FIELDS
from indexer.urls.identity import folder_of, has_scheme, origin_of, typed_url
from indexer.urls.patterns import why_never_matching
from indexer.urls.subtrees import host_of

Table = dict[str, Any]

# The attribute for each of our fields, and its default in ht://Dig.
_FACTORS = {
    "title": ("title_factor", 100),
    "headings": ("heading_factor", 5),
    "link_text": ("description_factor", 150),
    "description": ("meta_description_factor", 50),
    "keywords": ("keywords_factor", 100),
    "url_words": ("url_text_factor", 1),
    "body": ("text_factor", 1),
}
_BACKLINK_FACTOR = 0.1
_ALGORITHMS = ("accents", "endings", "synonyms", "soundex", "metaphone", "prefix", "substring", "spelling")
_OUTPUTS = {"": "htdig", "text/html": "html", "text/plain": "text"}
_MAX_WEIGHT, _MAX_DELAY = 10_000, 60


class Translation:
    def __init__(self, conf: HtdigConf) -> None:
        self._conf = conf
        self.notes: list[str] = []
        self.passwords: list[str] = []
        """What the operator has to put into the environment."""
        self._largest = 0.0
        self._blocks_used: set[str] = set()
        self._has_limits = bool(conf.get("limit_urls_to"))
        sites = self._sites()
        self.settings: Table = {
            "crawl": self._crawl(),
            "reading": {"local_urls": self._local_urls(), "converters": self._converters()},
            "ranking": self._ranking(),
            "fuzzy": (fuzzy := self._fuzzy()),
            "site": sites,
        }
        wants_synonyms = fuzzy.get("synonyms") or "synonym_dictionary" in conf.attributes
        self.synonyms = self._word_list("synonym_dictionary") if wants_synonyms else None
        self.bad_words = self._word_list("bad_word_list")
        for scope in conf.blocks.keys() - self._blocks_used:
            self.notes.append(f"The block for {scope}: no start URL lies there.")

    def _number(self, name: str, block: dict[str, str] | None = None) -> float | None:
        text = self._conf.get(name, block)
        return _number(name, text) if text else None

    def _patterns(self, name: str, block: dict[str, str]) -> list[str]:
        patterns = []
        for pattern in self._conf.get(name, block).split():
            try:
                patterns += url_patterns(pattern)
            except InputError as error:
                self.notes.append(f"{name}: {error}")
        if name == "bad_querystr":  # its patterns begin at the query, and not at the scheme
            return patterns
        causes = {pattern: why_never_matching(pattern) for pattern in patterns}
        self.notes += [f"{name}: {cause}." for cause in causes.values() if cause]
        return [pattern for pattern in patterns if not causes[pattern]]

    def _sites(self) -> list[Table]:
        starts: dict[str, list[str]] = {}
        for typed in self._conf.get("start_url").split():
            try:
                url = typed_url(typed if has_scheme(typed) else "http://" + typed)
            except InputError as error:
                self.notes.append(f"start_url: {error}")
            else:
                starts.setdefault(origin_of(url), []).append(url)
        if not starts:
            raise InputError(f"{self._conf.path} has no start_url with a web address. Is it an htdig.conf?")
        limits: dict[str, list[str]] = {origin: [] for origin in starts}
        anywhere = []
        for limit in map(_anchored, self._patterns("limit_urls_to", {})):
            if (origin := origin_of(limit[1:])) in limits and limit.startswith("^"):
                limits[origin].append(limit)
            else:
                self.notes.append(f"limit_urls_to: {limit} applies only on the hosts of the start URLs.")
                if not re.match(r"\^https?://[^/*]+/", limit):
                    anywhere.append(limit)
        return [
            self._site(origin, list(dict.fromkeys(urls)), limits[origin] + anywhere)
            for origin, urls in starts.items()
        ]

    def _site(self, origin: str, starts: list[str], limits: list[str]) -> Table:
        own = [limit for limit in limits if not limit.startswith("^http") or limit.startswith("^" + origin)]
        prefixes = [limit[1:] if limit.startswith(f"^{origin}/") else origin + "/" for limit in own]
        url = folder_of(os.path.commonprefix([*starts, *(prefixes or [origin + "/"])]).partition("*")[0])  # noqa: RUF071
        if not own and self._has_limits:
            own = [f"^{start}" for start in starts]  # an empty list would lift the limit
        block: dict[str, str] = {}
        for scope, attributes in self._conf.blocks.items():
            is_host = scope in (host_of(url), host_of(url).partition(":")[0])
            if is_host or all(start.startswith(scope) for start in starts):
                block |= attributes
                self._blocks_used.add(scope)
        size = self._number("max_doc_size", block) or 0
        self._largest = max(self._largest, size)
        hops, pages = self._number("max_hop_count", block), self._number("server_max_docs", block)
        crawl: Table = {
            "start": starts,
            "include": [] if "^" + url in own else own,
            "exclude": self._patterns("exclude_urls", block)
            + ["?*" + pattern.removeprefix("^") for pattern in self._patterns("bad_querystr", block)],
            "exclude_extensions": self._extensions("bad_extensions", block),
            "depth": int(hops) if hops is not None and 0 <= hops < 999_999 else None,
            "max_pages": int(pages) if pages and pages > 0 else None,
            "delay": min(self._number("server_wait_time", block) or 0, _MAX_DELAY) or None,
        }
        if credentials := self._conf.get("authorization", block):
            variable = "SCAVO_PASSWORD_" + re.sub(r"[^A-Z0-9]", "_", host_of(url).upper())
            crawl |= {"user": credentials.partition(":")[0], "password_env": variable}
            self.passwords.append(
                f"Before you crawl {url}, put its password into the environment variable {variable}. "
                "Its pages will be private, unless you set `public = true` beside `user`."
            )
        text: Table = {
            "first_bytes": int(size) or None,
            "only_types": self._extensions("valid_extensions", block),
        }
        if self._conf.get("author_factor"):
            text["fields"] = {"author": {"selector": "meta[name=author i]"}}
        return {"url": url, "crawl": crawl, "text": text}

    def _extensions(self, name: str, block: dict[str, str]) -> list[str]:
        return [ending.lstrip(".").lower() for ending in self._conf.get(name, block).split()]

    def _crawl(self) -> Table:
        megabytes = math.ceil(self._largest / (1 << 20))
        return {
            # ht://Dig cuts a longer page short, as `first_bytes` does. Beyond this limit, Scavo has none of it.
            "max_size_mb": min(megabytes, 1000) if megabytes > CrawlSettings().max_size_mb else None,
            "timeout": self._number("timeout") or None,
            "user_agent": self._conf.get("user_agent") or None,
            "proxy": self._conf.get("http_proxy") or None,
        }

    def _local_urls(self) -> dict[str, str]:
        folders: dict[str, str] = {}
        for pair in self._conf.get("local_urls").split():
            url, _, folder = pair.partition("=")
            if not (url.startswith(("http://", "https://")) and folder) or url in folders:
                self.notes.append(f"local_urls: {pair} is no URL=FOLDER, or is not the URL's first folder.")
            else:
                folders[url] = str(self._conf.path.parent / folder)
        return folders

    def _converters(self) -> list[Table]:
        words, converters = _quoted_list(self._conf.get("external_parsers")), []
        if len(words) % 2:
            raise InputError(f"external_parsers takes pairs of type and program; {words[-1]} has no partner.")
        for types, program in zip(words[::2], words[1::2], strict=True):
            source, _, target = types.lower().partition("->")
            output, command = _OUTPUTS.get(target.removesuffix("-internal")), program.split() or [""]
            if output is None:
                self.notes.append(f"external_parsers: {types} makes neither HTML nor text.")
            elif not shutil.which(command[0]):
                self.notes.append(f"external_parsers: {command[0]}, for {source}, is not on this machine.")
            else:
                command += ["{file}", "{type}", "{url}", str(self._conf.path)]
                converters.append({"types": [source], "command": command, "output": output})
        return converters

    def _ranking(self) -> Table:
        """Translates the factors. The formulas differ, so each weight keeps its ratio to the default."""
        ours = {field.name: field.weight for field in FIELDS}
        weights = {
            field: _weight(ours[field] * factor / default)
            for field, (name, default) in _FACTORS.items()
            if (factor := self._number(name)) is not None
        }
        if (author := self._number("author_factor")) is not None:
            weights["author"] = _weight(author)
        links, date = self._number("backlink_factor"), self._number("date_factor")
        # Both are shares of the score here; above 1 they would outweigh the words.
        return {
            "backlinks": links and min(1, _weight(RankingSettings().backlinks * links / _BACKLINK_FACTOR)),
            "date": date and min(1, _weight(date)),
            "weights": weights,
        }

    def _fuzzy(self) -> Table:
        entries = re.split(r"(?:\s|,(?!\d))+", self._conf.get("search_algorithm").lower())
        if not any(entries):
            return {}
        weights: Table = dict.fromkeys(_ALGORITHMS, 0.0)
        for entry in filter(None, entries):
            name, _, text = entry.replace("speling", "spelling").partition(":")
            weight = _weight(_number("search_algorithm", text or "1"))
            if name not in ("exact", *_ALGORITHMS) or (name == "exact" and not weight):
                self.notes.append(f"search_algorithm: {name}:{text} has no counterpart.")
            # With a sign such as `*`, only words that end in it are prefixes, as they always are here.
            elif name != "prefix" or not self._conf.get("prefix_match_character"):
                weights[name] = weight
        return weights

    def _word_list(self, name: str) -> str | None:
        try:
            return read_file(self._conf.file(name)) if self._conf.get(name) else None
        except InputError as error:
            self.notes.append(f"{name}: {error}")
            return None


def _anchored(pattern: str) -> str:
    """Turns a whole address into a prefix pattern, spelled as a crawl meets it."""
    if not re.match(r"https?://[\w.:-]+(?:/[^*$]*)?$", pattern, re.IGNORECASE):
        return pattern
    return "^" + typed_url(pattern)


def _number(name: str, text: str) -> float:
    """Parses a number. ht://Dig follows the locale, so the decimal mark may be a comma."""
    if re.fullmatch(r"[1-9]\d{0,2}(?:,\d{3})+", text):
        raise InputError(f"{name}: in {text}, a comma may mark thousands or decimals. Write it without one.")
    if not re.fullmatch(r"[-+]?(?:\d{1,15}[.,]?\d*|[.,]\d+)", text):
        raise InputError(f"{name} must be a number, not {text!r}.")
    return float(text.replace(",", "."))


def _weight(value: float) -> float:
    return round(min(max(value, 0), _MAX_WEIGHT), 4)


def _quoted_list(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        raise InputError("external_parsers has a quotation that is never closed.") from None
