"""What the journeys rely on in each browser. A check that could not fail would prove nothing."""

from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.browsers import NARROW, serious_violations, tab_of
from tests.support.loopback import Reply, page

pytestmark = pytest.mark.slow

SHADOW = """<style>@media (prefers-color-scheme: dark) { html { background: #000; color: #fff } }</style>
<div><template shadowrootmode=open><input aria-label=Words><button></button></template></div>"""


def test_keys_axe_and_screenshots_reach_a_narrow_dark_page_and_its_shadow_dom(serve, each_browser):
    site = serve({"/": f"<!doctype html><html lang=en><title>Shadow</title>{SHADOW}"})
    with tab_of(each_browser, **NARROW, color_scheme="dark", locale="he") as tab:
        tab.goto(site.url)
        tab.keyboard.press("Tab")
        tab.keyboard.type("fees")
        expect(tab.get_by_label("Words")).to_have_value("fees")
        assert [rule for rule, _ in serious_violations(tab)] == ["button-name"]
        assert tab.evaluate("navigator.language") == "he"
        picture = Image.open(BytesIO(tab.screenshot())).convert("RGB")
        assert (picture.size, picture.getpixel((300, 700))) == ((360, 740), (0, 0, 0))


@pytest.mark.parametrize("policy", ["script-src 'none'", ""], ids=["breach", "error"])
def test_a_breach_of_the_policy_or_a_script_error_fails_the_journey(serve, each_browser, policy):
    broken = page("Broken", "<script>missing()</script>")
    site = serve({"/": Reply(broken, headers={"Content-Security-Policy": policy})})

    def journey():
        with tab_of(each_browser) as tab:
            tab.goto(site.url)
            expect(tab).to_have_title("Broken")

    with pytest.raises(AssertionError, match="Policy" if policy else "missing"):
        journey()
