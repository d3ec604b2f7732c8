"""Lists whose filters multiply: the crawl stays small, and loses no item."""

from itertools import product
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode

import pytest

from indexer.admin import reports
from indexer.admin.why import why
from tests.crawler.world import World
from tests.support.loopback import Reply, page, prose

pytestmark = pytest.mark.slow

COLOURS, SIZES, KINDS = ("red", "green", "blue", "black"), ("s", "m", "l", "xl"), ("hat", "coat", "sock")
FACETS = {"colour": COLOURS, "size": SIZES, "kind": KINDS, "sort": ("price", "name"), "view": ("grid", "row")}
ITEMS = [dict(zip(FACETS, values, strict=False)) for values in product(COLOURS, SIZES, KINDS)][::2]


def shop(facets=FACETS, per_page=5, has_pages=True, needs=0):
    """A list that shows `per_page` items, once `needs` filters are chosen."""

    def answer(asked):
        path, _, query = asked.path.partition("?")
        if path.startswith("/item/"):
            return page(f"Item {path[6:]}", prose(path))
        if path != "/":
            return Reply("Not found", 404)
        chosen = dict(parse_qsl(query))
        start = (int(chosen.pop("page", 1)) - 1) * per_page
        fitting = [n for n, item in enumerate(ITEMS) if all(chosen.get(k, v) == v for k, v in item.items())]
        fitting *= len(chosen) >= needs

        def link(text, **changed):
            return f'<a href="?{urlencode(sorted((chosen | changed).items()))}">{text}</a> '

        body = "".join(link(value, **{name: value}) for name, values in facets.items() for value in values)
        body += "".join(f'<li><a href="/item/{n}">Item {n}</a>' for n in fitting[start : start + per_page])
        if has_pages and start + per_page < len(fitting):
            body += "<p>" + link("Next", page=start // per_page + 2)
        return page("Shop", f"<p>{len(fitting)} items<p>{body}")

    return answer


def book(asked):
    """Every pair of parameters is a text of its own."""
    if asked.path.partition("?")[0] != "/":
        return Reply("Not found", 404)
    chosen = {"book": "1", "verse": "1"} | dict(parse_qsl(asked.path[2:]))
    links = [f"?{urlencode(chosen | {name: n})}" for name in chosen for n in range(1, 8)]
    return page("Verses", f"<p>{prose(str(chosen))}<p>", links)


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    plain = {name: FACETS[name] for name in ("colour", "size", "kind")}
    sites = {
        "paged": shop(),
        "cut": shop(plain, per_page=1, has_pages=False),
        "drill-down": shop(plain, needs=3),
        "book": book,
    }
    with World(tmp_path_factory.mktemp("filters")) as world:
        for name, answer in sites.items():
            world.add(name, {}).otherwise = answer
        summary = world.scavo.run(*world.command()).stderr
        yield SimpleNamespace(world=world, summary=summary, paths=list(world.sites["paged"].paths))


def asked_items(site):
    return {path for path in site.paths if path.startswith("/item/")}


@pytest.mark.parametrize("name", ["paged", "cut", "drill-down"])
def test_every_item_is_fetched(crawled, name):
    assert len(asked_items(crawled.world.sites[name])) == len(ITEMS)


def test_few_of_the_900_combinations_are_fetched(crawled):
    assert len(crawled.paths) < 200


def test_pages_with_text_of_their_own_are_no_combinations(crawled):
    assert len(set(crawled.world.sites["book"].paths) - {"/"}) == 49


def test_the_summary_the_report_and_why_tell_of_the_rest(crawled):
    scavo, site = crawled.world.scavo, crawled.world.sites["paged"]
    assert (
        f"combinations of filters not fetched, since others showed nothing new: {site.url}" in crawled.summary
    )
    (trap,) = reports.traps(scavo.store, site.url)
    assert "it combines the filters of a list" in why(scavo.store, scavo.searcher, trap.example).verdict


def test_a_later_crawl_takes_no_page_for_gone(crawled):
    world = crawled.world
    assert "gone" not in world.scavo.run(*world.command()).stderr
    asked_again = world.sites["paged"].paths[len(crawled.paths) :]
    assert set(crawled.paths) <= set(asked_again)
    assert len(asked_again) < 250
