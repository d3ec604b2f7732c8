"""Past events, old news and side pages rank below the pages that people mostly want."""

import json
from datetime import UTC, date, datetime, timedelta

import pytest

from indexer.model.document import Record, midnight
from indexer.model.facts import Facts
from tests.support.loopback import page


def _event(first, last=None, text="Tour the campus.", links=()):
    days = [(datetime.now(UTC) + timedelta(days=n)).date().isoformat() for n in (first, last or first)]
    item = {"@type": "Event", "name": "Open day", "startDate": days[0], "endDate": days[1]}
    return page("Open day", text, links, f"<script type=application/ld+json>{json.dumps(item)}</script>")


@pytest.mark.parametrize("mode", ["all", "best"])
def test_coming_and_running_events_rank_above_past_ones_the_soonest_first(scavo, mode):
    scavo.index(
        {
            "/past": _event(-3, text="<h1>Open day</h1>Our open day is a day when all is open."),
            "/running": _event(-5, 5),
            "/next": _event(30),
            "/later": _event(400),
            "/news": page("News", "<a href=/past>Open day</a>"),
        }
    )
    assert scavo.ranked("open day", kind="event", mode=mode) == ["/running", "/next", "/later", "/past"]
    past = scavo.search("open day", kind="event", explain=1).hits[-1]
    assert past.explanation[-1].name == "being a past event, or news of a past year"
    assert sum(part.score for part in past.explanation) == pytest.approx(past.score, rel=1e-3)


def _news(year):
    item = {"@type": "NewsArticle", "datePublished": f"{year}-01-01"}
    head = f"<script type=application/ld+json>{json.dumps(item)}</script>"
    return page(f"Term dates for {year}", f"The term dates for {year} are out.", (), head)


def test_news_of_past_years_ranks_below_the_standing_page_unless_its_year_is_asked_for(scavo):
    year = datetime.now(UTC).year
    news = {f"/{year - age}": _news(year - age) for age in (0, 1, 2)}
    scavo.index(news | {"/calendar": page("Term dates and exams", "All that a student must know.")})
    assert scavo.ranked("term dates")[2:] == [f"/{year - 1}", f"/{year - 2}"]
    assert scavo.ranked(f"term dates {year - 2}", mode="best")[0] == f"/{year - 2}"


@pytest.mark.parametrize(
    ("title", "kind", "last_year"),
    [
        ("Fees for 2020: what to know", "article", 2020),
        ("Fees for 2021 are set", "article", 2021),
        ("Fees 2020–21", "article", 2021),
        ("Fees 2020/2021", "article", 2021),
        ("Our strategy 2020–2030", "article", 2030),
        ("Minutes 2020-05", "article", 2020),
        ("2020年の学費", "article", 2020),
        ("Fees for 2020", "", None),
        ("The flood of 1966", "article", None),
        ("ISO 9001:2020, release 2020.1 and CVE-2020", "article", None),
    ],
)
def test_only_an_article_about_its_own_time_has_a_last_year(title, kind, last_year):
    record = Record(("u",), title, date=midnight(date(2020, 6, 1)), facts=Facts(kind))
    assert record.event_end == (midnight(date(last_year, 12, 31)) if last_year else 0)


@pytest.mark.parametrize(
    "side_page",
    [
        "<body class='mediawiki mw-editable ns-1 ns-talk'>",
        "<body class='mediawiki mw-editable ns-6'>",
        "<body><div class=dokuwiki id=dokuwiki__detail>",
        "<body class='attachment wp-embed-responsive'>",
    ],
)
def test_a_talk_page_or_an_images_page_ranks_below_content(scavo, side_page):
    scavo.index(
        {
            "/side": f"<title>Talk:VPN</title>{side_page}<h1>Talk:VPN</h1><p>The VPN page is old.",
            "/files": page("File shares", "<p>From home, connect to the VPN first."),
        }
    )
    assert scavo.ranked("vpn") == ["/files", "/side"]
    assert scavo.ranked("vpn talk") == ["/side"]
