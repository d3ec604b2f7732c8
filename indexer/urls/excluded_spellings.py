"""The other spellings of an address that an exclusion, or any rule that hides pages, covers too."""

from urllib.parse import urlsplit

from indexer.urls.subtrees import subtrees_of, without_index_file


def loose_places(url: str) -> list[str]:
    """A URL's subtrees and then the page itself, spelled so that `loosely_covered` meets all its spellings."""
    places = [_loose(place) for place in subtrees_of(url)]
    if not places[0]:
        return places
    return places + [without_index_file(place) for place in places[-2 if urlsplit(url).query else -1 :]]


def loosely_covered(place: str) -> list[str]:
    """Which `loose_places` a rule that hides a subtree applies to.

    A rule for `/team/index.html` covers the page `/team/`. One for `/index.php` spares the home page: it is
    meant for that script's many addresses, and a crawl has to start somewhere.
    """
    place = _loose(place)
    page = without_index_file(place)
    is_index_file = page != f"={place}" and "/" in page
    return [place, page] if is_index_file or "?" in place else [place]


def _loose(place: str) -> str:
    """Without a leading `www.`, and with the path in lower case. A local file has one spelling."""
    if place.startswith("/"):
        return place
    address, mark, query = place.removeprefix("www.").partition("?")
    return address.lower() + mark + query
