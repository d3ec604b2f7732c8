"""What pages state about themselves: kind, author, image and the dates of an event."""

import json

import pytest
from msgspec import to_builtins

from indexer.errors import InputError, ScavoError
from indexer.extract.extractor import extract
from indexer.extract.named_fields import check_selectors
from indexer.extract.source import Source
from indexer.model.content import unpack_content
from indexer.model.facts import Facts
from tests.support.loopback import page
from tests.support.product import ORIGIN


def json_ld(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def thing(kind, name, **more):
    return {"@type": kind, "name": name, **more}


def meta(**tags):
    return "".join(
        f'<meta name="{name.replace("_", ":", 1)}" content="{value}">' for name, value in tags.items()
    )


def facts_of(markup, name="Open day"):
    body = page(f"{name} – Ann Lee", f"<h1>{name}</h1>{markup}")
    visit = extract(Source(f"{ORIGIN}/a/b", body.encode(), "text/html"))
    return unpack_content(visit.copy.content).facts or Facts()


EVENT = thing(
    "Event", "Open day", startDate="2031-02-20T19:00-08:00", location=thing("Place", "Quad"), image="e.jpg"
)


@pytest.mark.parametrize(
    "markup",
    [
        json_ld(EVENT),
        json_ld([thing("Organization", "U"), EVENT | {"@type": ["Thing", "schema:EducationEvent"]}]),
        json_ld({"@graph": [EVENT | {"image": {"@id": "#i"}}, {"@id": "#i", "url": "e.jpg"}]}),
        json_ld({"@type": "WebPage", "mainEntity": EVENT | {"name": "Come and see"}}),
        json_ld(EVENT | {"description": "a~b"})
        .replace("~", "\n")
        .replace(">{", "><!--{")
        .replace("}<", "}--><"),
        "<script type=application/ld+json>{broken</script>" + json_ld(EVENT),
        '<div itemscope itemtype="http://schema.org/Event"><b itemprop=name>Open day</b><img itemprop=image src=e.jpg>'
        "<time itemprop=startDate datetime=2031-02-20T19:00-08:00>soon</time><i itemprop=location>Quad</i></div>",
        '<div vocab="https://schema.org/" typeof="Event"><b property=name>Open day</b><img property=image src=e.jpg>'
        "<b property=startDate content=2031-02-20T19:00-08:00>soon</b><i property=location>Quad</i></div>",
    ],
)
def test_every_syntax_gives_the_same_event(markup):
    assert facts_of(markup) == Facts(
        "event", image=f"{ORIGIN}/a/e.jpg", starts="2031-02-20T19:00:00-08:00", details={"location": "Quad"}
    )


OWNER = thing("Person", "Ann Lee") | {"@id": "#ann"}


@pytest.mark.parametrize(
    ("markup", "kind", "author"),
    [
        (
            json_ld({"@graph": [OWNER, {"@type": "BlogPosting", "author": {"@id": "#ann"}}]}),
            "article",
            "Ann Lee",
        ),
        (json_ld(OWNER), "", ""),
        (json_ld(thing("Event", "Career fair", startDate="2020-01-01")), "", ""),
        (json_ld([thing("Product", "Anvil"), thing("Product", "Open day ticket")]), "product", ""),
        (json_ld([thing("Article", "One"), thing("Article", "Two")]), "", ""),
        (json_ld(thing("Course", "Open day", author=["A &amp; B", {"name": "C"}])), "course", "A & B, C"),
        (meta(og_type="article", author="Bo"), "", "Bo"),
        (
            meta(og_type="article", article_published_time="2020-01-01", article_author="https://x.test/"),
            "article",
            "",
        ),
        (meta(og_type="profile"), "person", ""),
        ("<meta name=DC.type content=Event><meta name=DC.creator content=Bo>", "event", "Bo"),
        ("<a rel=author href=/bo>Bo</a>", "", "Bo"),
        ("<div class=comments-area><a rel=author href=/bo>Bo</a></div>", "", ""),
        (
            "<div itemscope itemtype=https://schema.org/Article><b data-nosnippet itemprop=author>Bo</b></div>",
            "article",
            "",
        ),
    ],
)
def test_the_kind_and_the_author_are_those_of_the_page_itself(markup, kind, author):
    facts = facts_of(markup)
    assert (facts.kind, facts.author) == (kind, author)


@pytest.mark.parametrize(
    "wrong", [None, 7, True, [], [[1]], {}, {"@id": []}, {"name": {}}, "\ud800", "9999-99-99"]
)
def test_values_of_the_wrong_type_do_no_harm(wrong):
    keys = (
        "@id",
        "author",
        "image",
        "startDate",
        "endDate",
        "datePublished",
        "location",
        "@graph",
        "mainEntity",
    )
    facts = facts_of(json_ld(EVENT | dict.fromkeys(keys, wrong)) + json_ld({"@type": wrong, "name": wrong}))
    assert (facts.kind, facts.starts) == ("event", "")


@pytest.mark.parametrize(
    "markup",
    [meta(og_image="javascript:alert(1)"), meta(og_image="/a.png", robots="max-image-preview:none")],
)
def test_an_image_must_be_on_the_web_and_allowed(markup):
    assert facts_of(markup).image == ""


def test_open_graph_gives_the_image_unless_structured_data_does():
    tag = meta(og_image="hall.jpg")
    assert facts_of(tag).image == f"{ORIGIN}/a/hall.jpg"
    assert facts_of(tag + json_ld(EVENT)).image == f"{ORIGIN}/a/e.jpg"


def test_hits_have_the_facts_and_can_be_filtered_by_kind(scavo):
    person = thing("Person", "Ann Lee", jobTitle="Dean", email="mailto:ann@example.org", image="/ann.jpg")
    scavo.index(
        {
            "/ann": page("Dr. Ann Lee", "campus", head=json_ld(person)),
            "/quiet": page("Ann Lee", "campus", head=json_ld(person) + meta(robots="nosnippet")),
            "/day": page("Open day", "campus", head=json_ld(EVENT)),
            **{f"/{n}": page(f"P{n}", "campus", head=meta(og_image="/logo.png")) for n in range(3)},
        }
    )
    hits = {hit.url.removeprefix(ORIGIN): to_builtins(hit) for hit in scavo.search("campus").hits}
    assert hits["/ann"]["details"] == {"job_title": "Dean", "email": "ann@example.org"}
    assert hits["/ann"]["image"] == f"{ORIGIN}/ann.jpg"
    assert hits["/day"]["date"] == "2031-02-20"
    assert {"image", "details"}.isdisjoint([*hits["/0"], *hits["/quiet"]])
    assert scavo.found("campus", kind="Person") == {"/ann", "/quiet"}
    assert scavo.found("campus", kind=["event", "course"]) == {"/day"}
    assert scavo.found("dean") == {"/ann"}
    with pytest.raises(InputError, match="kind must be one of article, person"):
        scavo.search("campus", kind="people")


SELECTORS = f"""
[[site]]
url = "{ORIGIN}"
[[site.text.selectors]]
match = ["/news/*?id="]
title = ".name"
image = ".photo"
[[site.text.selectors]]
title = ".other"
date = ".posted"
"""


def test_selectors_choose_the_title_date_and_image_of_the_pages_that_they_match(scavo):
    body = "<b class=name>Snow</b> <p class=posted>Pubblicato il 3 marzo 2021<div class=photo><img src=/s.jpg></div>"
    head = meta(og_image="/logo.png", date="2020-01-01")
    scavo.configure(SELECTORS)
    scavo.index(
        {path: page("Bulletin", body, head=head, lang="it") for path in ("/news/show?id=1", "/about")}
    )
    assert {(hit.title, hit.date, hit.image) for hit in scavo.search("bulletin").hits} == {
        ("Snow", "2021-03-03", f"{ORIGIN}/s.jpg"),
        ("Bulletin", "2021-03-03", f"{ORIGIN}/logo.png"),
    }


def test_a_mistyped_selector_is_named(scavo):
    scavo.configure(SELECTORS.replace(".posted", "p:["))
    with pytest.raises(ScavoError, match=r"`p:\[` .* is not valid CSS"):
        check_selectors(scavo.settings)
