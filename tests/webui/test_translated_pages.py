"""Which of a page's translations a visitor gets."""

import pytest

from tests.support.loopback import page
from tests.support.pages import hits, link, parsed
from tests.support.product import ORIGIN


@pytest.mark.parametrize(
    ("given", "accepted", "shown"),
    [
        ("", "", "en"),
        ("", "sv, de-CH;q=0.8, en;q=0.5, *;q=0.1", "de"),
        ("&lang=it", "de", "it"),
        ("&prefer_language=de&lang=it", "en", "de"),
    ],
)
def test_the_page_and_the_api_show_the_visitors_language(scavo, visitor, given, accepted, shown):
    scavo.index({f"/{code}/": page(f"Linux {code}", "Linux", lang=code) for code in ("de", "en", "it")})
    headers = {"Accept-Language": accepted}
    assert hits(parsed(visitor.get(f"/search?q=linux{given}", headers=headers))) == [f"/{shown}/"]
    (hit,) = visitor.get(f"/api/search?q=linux{given}", headers=headers).json["hits"]
    assert (hit["url"], hit["translations"]) == (f"{ORIGIN}/{shown}/", 2)


def test_a_result_links_to_its_translations(scavo, visitor):
    scavo.index({f"/{code}/": page(f"Linux {code}", "Linux", lang=code) for code in ("de", "en")})
    others = visitor.get(link(parsed(visitor.get("/search?q=linux")), "1 translation"))
    assert hits(parsed(others)) == ["/de/"]
