"""Drives Debian's Chromium and Firefox through one Playwright API, with no connection off loopback."""

import shutil
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

WIDE = {"viewport": {"width": 1280, "height": 800}}
NARROW = {"viewport": {"width": 360, "height": 740}}

_PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
# Playwright switches off most reports and updates itself. With no name to look up, none of the rest gets out.
_CHROMIUM_ARGUMENTS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*, EXCLUDE localhost"]
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "app.normandy.enabled": False,
    "app.shield.optoutstudies.enabled": False,
    "app.update.auto": False,
    "browser.region.network.url": "",
    "browser.region.update.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.blocklist.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "messaging-system.rsexperimentloader.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.server": "",
    "toolkit.telemetry.unified": False,
}
_FIREFOX_SCHEME = "layout.css.prefers-color-scheme.content-override"
# Firefox tells its driver of no breach by itself.
_REPORT_BREACHES = """addEventListener("securitypolicyviolation", (breach) =>
    console.error(`Content Security Policy: ${breach.violatedDirective} ${breach.blockedURI}`))"""

expect.set_options(timeout=30_000)


class Browser:
    """Chromium or Firefox, which starts with its first tab."""

    def __init__(self, playwright, name):
        self.name, self._playwright = name, playwright
        self._program = next(filter(None, map(shutil.which, _PROGRAMS[name])), None)
        if self._program is None:
            pytest.skip(f"{_PROGRAMS[name][0]} is not on the PATH")
        self._running = {}

    def new_context(self, **options):
        """Takes Playwright's options, such as `viewport`, `color_scheme` and `locale`."""
        if self.name == "firefox" and not options.get("java_script_enabled", True):
            raise ValueError("Playwright cannot drive Firefox without JavaScript. Use the fixture `browser`.")
        # Firefox has one scheme for all its tabs, so a second Firefox is started for the dark ones.
        is_dark = self.name == "firefox" and options.get("color_scheme") == "dark"
        if is_dark not in self._running:
            self._running[is_dark] = self._launch(is_dark)
        return self._running[is_dark].new_context(**options)

    def new_page(self, **options):
        """A tab without the checks of `tab_of`."""
        return self.new_context(**options).new_page()

    def _launch(self, is_dark):
        if self.name == "chromium":
            return self._playwright.chromium.launch(executable_path=self._program, args=_CHROMIUM_ARGUMENTS)
        # This channel speaks WebDriver BiDi. The usual one needs Playwright's own build of Firefox.
        return self._playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=self._program,
            firefox_user_prefs=_FIREFOX_PREFERENCES | {_FIREFOX_SCHEME: 0 if is_dark else 1},
        )

    def close(self):
        for running in self._running.values():
            running.close()


@contextmanager
def tab_of(browser, **options):
    """Fails on a script's error, on a breach of the content security policy, and on any request off loopback."""
    problems = []
    with browser.new_context(**options) as context:
        context.add_init_script(_REPORT_BREACHES)
        tab = context.new_page()
        tab.on("pageerror", lambda error: problems.append(error))
        tab.on(
            "console",
            lambda message: "Content Security Policy" in message.text and problems.append(message.text),
        )
        tab.on(
            "request",
            lambda asked: asked.url.startswith(("http://127.0.0.1:", "data:")) or problems.append(asked),
        )
        yield tab
    assert not problems, problems


def serious_violations(tab):
    """What axe finds serious or critical, each with the first element at fault."""
    # To preload a style sheet's imports, axe would write styles into the page, which its policy forbids.
    found = Axe().run(tab, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    return [
        (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
    ]
