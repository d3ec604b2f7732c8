"""Past events and side pages rank below the pages that people mostly want."""

import json
from datetime import UTC, datetime, timedelta

import pytest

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
    assert past.explanation[-1].name == "being a past event"
    assert sum(part.score for part in past.explanation) == pytest.approx(past.score, rel=1e-3)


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
