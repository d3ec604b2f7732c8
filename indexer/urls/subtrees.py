"""The sites and subtrees that a URL lies in, spelled alike for pages and for the `site` and `under` filters."""

import re
from functools import lru_cache
from itertools import accumulate
from urllib.parse import unquote, urlsplit

from indexer.errors import InputError
from indexer.urls.identity import MAX_URL_LENGTH, has_scheme, typed_url
from indexer.urls.routes import route_of, with_route

_INDEX_FILE = re.compile(r"/(?:index|default)\.(?:[sx]?html?|php|aspx?|jsp|cfm|cgi)$", re.IGNORECASE)
INDEX_FILES = ("index.html", "index.htm", "index.php")
_PLAIN_HOST = re.compile(r"(?:https?|file)://([a-z0-9.:-]*)/")
"""Most URLs begin so, and `urlsplit` takes ten times as long."""


def host_of(url: str) -> str:
    """The host with its port, if it has one; empty for a local file."""
    plain = _PLAIN_HOST.match(url)
    return plain[1] if plain else urlsplit(url).netloc


def www_spellings(place: str) -> list[str]:
    """A host or a subtree, then the same with `www.` or without. Before an IP address, that makes no host."""
    if _is_ip_address(re.split("[/?]", place)[0]):
        return [place]
    return [place, place.removeprefix("www.") if place.startswith("www.") else f"www.{place}"]


def sites_of(url: str) -> list[str]:
    """The host and each domain above it: `site=example.org` takes in `www.example.org`."""
    host = host_of(url)
    labels = host.split(".")
    return [host] if _is_ip_address(host) else [".".join(labels[start:]) for start in range(len(labels))]


def _is_ip_address(host: str) -> bool:
    return host.startswith("[") or host.rpartition(".")[2].partition(":")[0].isdigit()


def subtrees_of(url: str) -> list[str]:
    """A URL's subtrees, from the host down to the page, on whole path segments and without the scheme."""
    return list(accumulate(_steps(url)))


def own_subtree(url: str) -> str:
    """The last of a URL's subtrees. All of them together grow with the square of its length."""
    return "".join(_steps(url))


def _steps(url: str) -> list[str]:
    parts = urlsplit(url)
    steps = [parts.netloc, *(f"/{_unescaped(segment)}" for segment in parts.path.split("/") if segment)]
    if parts.query:
        steps.append(f"?{_unescaped(parts.query)}")
    if parts.fragment:
        steps += (f"/{_unescaped(segment)}" for segment in route_of(url).split("/") if segment)
    return steps


def page_place(url: str) -> str:
    """What the spellings of one page have in common, such as `/team/` and `/team/index.html`. It is no subtree."""
    return without_index_file(url.partition("//")[2].removeprefix("www."))


def moved_place(place: str, old_root: str, new_root: str) -> str:
    """A subtree or a `page_place` once a root has moved. One outside the root stays as it is."""
    old, new = (page_place(root) if place[:1] == "=" else own_subtree(root) for root in (old_root, new_root))
    return new + place.removeprefix(old) if f"{place}/".startswith((f"{old}/", f"{old}?")) else place


def without_index_file(place: str) -> str:
    address, mark, query = place.partition("?")
    return f"={_INDEX_FILE.sub('', address).rstrip('/')}{mark}{query}"


def typed_site(typed: str) -> str:
    try:
        return host_of(typed_url(typed.strip().removeprefix("*").lstrip("."))).removesuffix(":80")
    except InputError:
        raise InputError(f"{typed!r} is not a site; expected a host such as example.org.") from None


def typed_page(typed: str) -> str:
    """The URL of a web page, with its route, or of a local file."""
    if len(typed.partition("#")[0]) > MAX_URL_LENGTH:
        raise InputError(f"That is not a web address: it has more than {MAX_URL_LENGTH:,} characters.")
    if typed.startswith("/") and not typed.startswith("//"):
        raise InputError(
            f"{typed!r} is not a web address; expected one like https://example.org/docs/, or file://{typed} "
            "for a local file or folder."
        )
    return typed if typed.startswith("file:///") else with_route(typed_url(typed), typed)


def spellings_of(typed: str) -> list[str]:
    """The URLs that a person may mean: both https and http if they left out the scheme."""
    url = typed_page(typed)
    return [url] if has_scheme(typed) else [url, typed_page("http://" + typed.strip().removeprefix("//"))]


def path_spellings(url: str) -> list[str]:
    """A web page's URL, then with a final slash, with an index file or with neither. A file has only its own."""
    parts = urlsplit(url)
    if parts.scheme == "file":
        return [url]
    folder, _, name = parts.path.rpartition("/")
    bare = folder if name in ("", *INDEX_FILES) else parts.path
    paths = dict.fromkeys([parts.path, f"{bare}/", bare or "/", *(f"{bare}/{each}" for each in INDEX_FILES)])
    return [parts._replace(path=path).geturl() for path in paths]


@lru_cache(maxsize=1024)
def typed_subtree(typed: str) -> str:
    return own_subtree(typed_page(typed))


def _unescaped(escaped: str) -> str:
    return " ".join(unquote(escaped, errors="backslashreplace").split()).replace("/", "%2F")
