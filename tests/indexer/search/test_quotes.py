"""The passage that is quoted as the answer to a question, by its words alone."""

import pytest

from tests.support.commands import run
from tests.support.loopback import page
from tests.support.product import ORIGIN, Product

PARKING = "Visitors park in the North Garage, which is open all day."
FAQ = f"""<h2 id=park>Where can I park?</h2><p>{PARKING}
<h2>How do I get from the station to the campus?</h2><p>Take line 4 and leave it at the gate.
<h2>Where can I buy lunch on a Sunday evening in winter?</h2><p>The kiosk by the lake never shuts."""
PRINTING = "Each student gets twenty euros of printing credit a semester."
FILLER = "".join(f"<p>Paragraph number {n} of this long page says nothing." for n in range(30))


def limit(length):
    return f'<meta name="robots" content="max-snippet:{length}">'


@pytest.fixture(scope="module")
def helpdesk(tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("helpdesk"))
    product.index(
        {
            "/faq": page("Questions", FAQ),
            "/print": page("Services", f"<p>Überall Drucker!<p>{PRINTING}"),
            "/2025": page("News", "The graduation ceremony is in the stadium this year."),
            "/2026": page("Notes", "The graduation ceremony is in the chapel this time."),
            "/long": page(
                "Rules", f"<p>Some lab coats are washed here.{FILLER}<p>Other lab coats are washed there."
            ),
            "/tight": page("Bikes", "The bicycle shed is behind the old gymnasium.", head=limit(30)),
            "/roomy": page("Boats", "The canoe store is behind the new boathouse.", head=limit(60)),
            "/marked": page(
                "Pool", "<p>Come and swim with us.<p data-nosnippet>The sauna code is 4711 for all guests."
            ),
        }
    )
    product.index({"/hr": page("Pay", "The salary review takes place in March each year.")}, private=True)
    return product


def _answer(product, q, **parameters):
    return product.search(q, mode="best", answer=1, **parameters).answer


def test_the_paragraph_under_the_same_question_is_quoted_with_its_source(helpdesk):
    answer = _answer(helpdesk, "where can I park")
    assert (answer.text, answer.title, answer.url) == (PARKING, "Questions", f"{ORIGIN}/faq")
    assert answer.link.startswith(f"{ORIGIN}/faq#park:~:text=Visitors")


def test_the_only_passage_with_all_the_words_is_quoted(helpdesk):
    answer = _answer(helpdesk, "how much printing credit does a student get")
    assert answer.text == PRINTING
    assert [answer.text[slice(*span)] for span in answer.highlights] == [
        "student",
        "gets",
        "printing",
        "credit",
    ]


@pytest.mark.parametrize(
    ("q", "parameters"),
    [
        pytest.param("student printing credit", {}, id="no question"),
        pytest.param("how much printing credit does a professor get", {}, id="a word is missing"),
        pytest.param("where is the graduation ceremony", {}, id="two pages differ"),
        pytest.param("where are lab coats washed", {}, id="two places differ"),
        pytest.param("where can I buy", {}, id="the page asks more"),
        pytest.param("where can I park", {"sort": "title"}, id="not by score"),
        pytest.param("where is the bicycle shed", {}, id="longer than max-snippet"),
        pytest.param("what is the sauna code", {}, id="data-nosnippet"),
        pytest.param("when is the salary review", {}, id="private"),
    ],
)
def test_nothing_is_quoted_where_it_is_not_clear_or_not_allowed(helpdesk, q, parameters):
    assert _answer(helpdesk, q, **parameters) is None


def test_a_passage_within_its_pages_limit_is_quoted(helpdesk):
    assert _answer(helpdesk, "where is the canoe store").url == f"{ORIGIN}/roomy"


def test_a_private_page_is_quoted_to_those_who_may_see_it(helpdesk):
    assert "March" in _answer(helpdesk, "when is the salary review", private=True).text


def test_the_same_words_in_another_order_are_another_question(helpdesk):
    assert "line 4" in _answer(helpdesk, "how do I get from the station to the campus").text
    assert _answer(helpdesk, "how do I get from the campus to the station") is None


def test_nothing_is_quoted_above_a_pinned_page(scavo):
    scavo.index({"/faq": page("Questions", FAQ), "/map": page("Map")})
    scavo.configure(f"[[pin]]\nquery = 'park'\nmatch = 'words'\nurls = ['{ORIGIN}/map']")
    assert _answer(scavo, "where can I park") is None


def test_the_terminal_quotes_unasked_and_the_api_does_not(helpdesk):
    assert f"“{PARKING}”\n   From Questions" in run(helpdesk, "search", "where can I park")
    assert helpdesk.search("where can I park", mode="best").answer is None
