"""The passage that is quoted as the answer to a question."""

from tests.support.loopback import page
from tests.support.product import ORIGIN

PARKING = "Visitors park in the North Garage, which is open all day."
FAQ = f"<h2 id=bus>Is there a bus?</h2><p>Line 4 stops at the gate.<h2 id=park>Where can I park?</h2><p>{PARKING}"


def test_the_paragraph_under_the_same_question_is_quoted_with_its_source(scavo):
    scavo.index({"/faq": page("Questions", FAQ)})
    answer = scavo.search("where can I park", mode="best", answer=1).answer
    assert (answer.text, answer.title, answer.url) == (PARKING, "Questions", f"{ORIGIN}/faq")
    assert answer.link.startswith(f"{ORIGIN}/faq#park:~:text=Visitors")
    assert [answer.text[start:stop] for start, stop in answer.highlights] == ["park"]
