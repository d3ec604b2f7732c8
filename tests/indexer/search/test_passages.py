"""Whole passages for retrieval, and a page's text."""

import pytest

from indexer.search.passages import MAX_BYTES
from tests.support.loopback import page
from tests.support.product import ORIGIN, Product

FILLER = "".join(f"<p>Rule {n} of this part is plain, and nobody has ever asked about it." for n in range(30))
PERMITS = "Parking permits cost 40 euros a term. They are sold at the north gate."
VISITORS = "Visitors need no parking permits on Sundays."
HANDBOOK = (
    f"<h1>Handbook</h1>{FILLER}<h2 id=cars>Cars</h2><p>{PERMITS}<p>Bring your licence."
    f"<h2 id=bikes>Bicycles</h2>{FILLER}<p>Parking is free for bicycles.{FILLER}"
    f"<h2 id=guests>Guests</h2><p>{VISITORS}<h2>Contact</h2>{FILLER}"
)
TEXTS = {
    "/run-on": " ".join(f"wörd{n}" for n in range(3000)),
    "/chinese": "图书馆每天开放" * 600 + "停车许可证" + "学生可以借书" * 600,
    "/sentences": " ".join(f"Sentence {n} tells of a thing." for n in range(500)),
}


def _limited(rule):
    return page(rule, f"<p>Otters {rule} swim. {FILLER}", head=f'<meta name="robots" content="{rule}">')


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("passages"))
    product.index(
        {
            "/handbook": page("Handbook", HANDBOOK),
            "/terms": page("Terms", f"{FILLER}<dl><dt>Bursar<dd>The bursar collects fees.</dl>{FILLER}"),
            "/none": _limited("nosnippet"),
            "/some": _limited("max-snippet:50"),
            "/partly": page("Partly", "<p>Otters dive. <span data-nosnippet>The code is swordfish.</span>"),
            **{path: page(path, f"<p>{text}") for path, text in TEXTS.items()},
        }
    )
    return product


def _passages(site, q, path, most=3, **more):
    (hit,) = site.search(q, passages=most, under=ORIGIN + path, **more).hits
    return hit.passages


def test_a_page_gives_each_section_that_answers_and_not_those_that_only_share_a_word(site):
    found = _passages(site, "parking permits", "/handbook")
    assert [(each.heading, each.text) for each in found] == [
        ("Cars", f"Cars\n{PERMITS}\nBring your licence."),
        ("Guests", f"Guests\n{VISITORS}"),
    ]
    assert found[0].link.startswith(f"{ORIGIN}/handbook#cars:~:text=Cars")


def test_the_best_passage_comes_first_and_no_more_than_are_asked_for(site):
    assert [each.heading for each in _passages(site, "parking sundays", "/handbook", most=1)] == ["Guests"]
    assert _passages(site, "parking", "/handbook", most=0) == []


def test_a_passage_deep_in_a_section_names_its_heading(site):
    (found,) = _passages(site, "free bicycles", "/handbook", most=1)
    assert (found.heading, found.text.splitlines()[0]) == ("Bicycles", "Parking is free for bicycles.")


def test_a_definition_comes_with_its_term(site):
    (found,) = _passages(site, "collects fees", "/terms")
    assert found.text.startswith("Bursar\nThe bursar collects fees.")


@pytest.mark.parametrize("q", ["handbook", ""])
def test_a_page_that_is_found_by_no_word_of_its_text_gives_its_opening(site, q):
    assert _passages(site, q, "/handbook")[0].text.startswith("Rule 0 of this part")


@pytest.mark.parametrize(
    ("path", "q"), [("/run-on", "wörd1500"), ("/chinese", "停车许可证"), ("/sentences", "250")]
)
def test_a_huge_paragraph_is_cut_and_the_offset_leads_into_the_pages_text(site, path, q):
    (found,) = _passages(site, q, path)
    assert q in found.text
    assert MAX_BYTES / 2 < len(found.text.encode()) <= MAX_BYTES
    assert site.searcher.page(ORIGIN + path, False, found.offset).text.startswith(found.text)


def test_passages_are_whole_sentences_and_do_not_overlap(site):
    found = sorted(_passages(site, "thing", "/sentences", most=5), key=lambda each: each.offset)
    sentences = [sentence for each in found for sentence in each.text.split("thing.")[:-1]]
    assert all(each.text.startswith("Sentence") and each.text.endswith("thing.") for each in found)
    assert len(sentences) == len(set(map(str.strip, sentences)))


def test_passages_obey_the_pages_limits(site):
    assert _passages(site, "otters", "/none") == []
    assert [len(each.text) <= 50 for each in _passages(site, "otters", "/some")] == [True]
    assert [each.text for each in _passages(site, "swordfish", "/partly")] == ["Otters dive."]


@pytest.mark.parametrize("path", TEXTS)
def test_the_parts_of_a_long_text_make_up_the_whole(site, path):
    parts, offset = [], 0
    while offset is not None:
        part = site.searcher.page(ORIGIN + path, False, offset, limit=1000)
        parts.append(part.text)
        offset = part.next_offset
    assert "".join(parts) == TEXTS[path]
    assert max(len(text.encode()) for text in parts) <= 1000


def test_a_pages_text_obeys_its_limits_at_any_offset(site):
    assert site.searcher.page(f"{ORIGIN}/none", True).text == ""
    assert site.searcher.page(f"{ORIGIN}/partly", True).text == "Otters dive."
    first, later = (site.searcher.page(f"{ORIGIN}/some", True, offset) for offset in (0, 200))
    assert first == later
    assert (first.text, first.next_offset) == ("Otters max-snippet:50 swim.\nRule 0 of this part is", None)
