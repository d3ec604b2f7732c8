"""What a result shows of a person, a course, an event and an article."""

from html import escape

import pytest
from flask import g

from tests.support.images import colour_of, give_thumbnail, pictured
from tests.support.pages import MARKUP, assert_inert, link, parsed, text_of
from tests.support.product import ORIGIN
from tests.support.university import ANSWER, HANDBOOK, PAGES, PIN, declared
from webui.views.cards import direction, initials, period


@pytest.fixture
def found(scavo, visitor):
    scavo.index(PAGES)
    return parsed(visitor.get("/search?q=optics"))


def test_each_kind_shows_what_matters_about_it(found):
    assert text_of(found, ".person .facts") == "Professor School of Science ada@example.org +1 (555) 010-2030"
    assert (link(found, "ada@"), link(found, "010-2030")) == ("mailto:ada@example.org", "tel:+15550102030")
    assert text_of(found, ".portrait") == "AQ"
    assert {text_of(course, ".plate") for course in found.cssselect(".course")} == {"PHY 101", "ART 7"}
    assert text_of(found, ".event .facts") == "Thu, Feb 20, 2031, 7:00 PM – 9:30 PM The observatory"
    assert text_of(found, ".calendar *") == "Feb 20"
    assert text_of(found, ".article .facts") == "Mar 5, 2024 By Ben Reed"


def test_the_dialog_dates_an_article_and_shows_no_path_on_a_card(scavo, visitor):
    scavo.index(PAGES)
    assert (
        text_of(parsed(visitor.get("/embed/dialog?q=prize")), ".facts, .where") == "Mar 5, 2024 example.org"
    )


def test_a_long_code_stands_in_the_text_unless_the_title_has_it(scavo, visitor):
    for title, shown in (("Welding", "2031/WELD-ADV"), ("2031/WELD-ADV Welding", "")):
        scavo.index({"/weld": declared("Course", title, "Sparks", courseCode="2031/WELD-ADV")})
        assert text_of(parsed(visitor.get("/search?q=sparks")), ".plate, .facts") == shown


def test_an_event_that_is_over_says_so(scavo, visitor):
    scavo.index({"/fair": declared("Event", "Fair", "Stalls", startDate="2020-05-01")})
    assert text_of(parsed(visitor.get("/search?q=stalls")), ".facts") == "Fri, May 1, 2020 Past event"


def test_a_question_gets_a_quoted_answer_and_a_long_page_its_sections(scavo, visitor):
    scavo.index(HANDBOOK)
    for path in ("/embed/dialog", "/search"):
        found = parsed(visitor.get(f"{path}?q=where+can+I+park"))
        assert found.text_content().count("north garage") == 1
    (answer,) = found.cssselect(".answer")
    assert text_of(answer, "blockquote") == ANSWER
    assert "/handbook#park" in link(answer, "Travel handbook")
    sections = parsed(visitor.get("/search?q=permits")).cssselect(".sections a")
    assert {each.get("href").partition("#")[2] for each in sections} == {"staff", "night"}


def test_a_promoted_address_has_its_own_words_and_nothing_of_a_page(scavo, visitor):
    scavo.configure(PIN)
    scavo.index(PAGES)
    first = parsed(visitor.get("/search?q=optics")).cssselect(".hit")[0]
    assert text_of(first, ".hit") == "Ask the help desk Recommended help@example.org We answer within a day."
    assert link(first, "Ask") == "mailto:help@example.org"


def test_the_dialog_shows_a_promoted_mail_address_with_no_type_and_no_subject(scavo, visitor):
    scavo.configure(PIN.replace("help@example.org", "help@example.org?subject=A/B"))
    scavo.index(PAGES)
    first = parsed(visitor.get("/embed/dialog?q=optics")).cssselect("[role=option]")[0]
    assert text_of(first, ".where") == "Recommended help@example.org"


def test_a_person_has_a_portrait_and_another_page_a_thumbnail_from_this_server(scavo, visitor):
    ann, hall = f"{ORIGIN}/ann.png", f"{ORIGIN}/hall.png"
    scavo.index(
        {"/ann": declared("Person", "Ann", "Her portrait", image=ann), "/hall": pictured("Hall", hall)}
    )
    give_thumbnail(scavo, ann, "red")
    give_thumbnail(scavo, hall, "blue")
    found = parsed(visitor.get("/search?q=portrait"))
    shown = {
        each.get("class"): colour_of(visitor.get(each.get("src")).data)
        for each in found.cssselect(".hit img")
    }
    assert shown == {"portrait": "red", "thumbnail": "blue"}


def test_hebrew_that_begins_with_a_latin_word_runs_from_right_to_left(found):
    (hit,) = (hit for hit in found.cssselect(".hit") if "האור" in hit.text_content())
    assert [each.get("dir") for each in hit.cssselect("h2 a, .snippet")] == ["rtl", "rtl"]
    assert [step.text for step in hit.cssselect(".address bdi")] == ["example.org", "מדע", "פיזיקה", "אור"]


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("PostgreSQL Server הוא", "he", "rtl"),
        ("Only English here", "he", "ltr"),
        ("שלום means peace", "en", "ltr"),
        ("PDF של הטופס", None, "rtl"),
    ],
)
def test_a_texts_direction_follows_its_language_and_its_letters(text, language, expected):
    assert direction(text, language) == expected


@pytest.mark.parametrize(("name", "expected"), [("Ada B. Quill, PhD", "AQ"), ("Émile", "É"), ("42", "")])
def test_initials_leave_out_titles(name, expected):
    assert initials(name) == expected


@pytest.mark.parametrize(
    ("starts", "ends", "expected"),
    [
        ("2031-02-20", "", "Do., 20. Feb. 2031"),
        ("2031-02-20T19:00:00", "2031-02-20", "Do., 20. Feb. 2031, 19:00"),
        ("2031-02-20T19:00:00", "2031-02-22T12:00:00", "Do., 20. Feb. 2031 – Sa., 22. Feb. 2031"),
    ],
)
def test_an_events_time_is_in_the_visitors_language(app, starts, ends, expected):
    with app.test_request_context():
        g.language = "de"
        assert period(starts, ends) == expected


def test_what_a_page_declares_stays_text(scavo, visitor):
    stated = escape(MARKUP)
    scavo.index({"/eve": declared("Person", "Eve", "hostile", jobTitle=stated, email="javascript:alert(1)")})
    found = parsed(visitor.get("/search?q=hostile"))
    assert_inert(found)
    assert text_of(found, ".contacts") == "javascript:alert(1)"
    assert not found.cssselect(".contacts a")
