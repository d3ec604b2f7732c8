"""Sites behind a login: the crawler gets in, the secrets stay put, and the pages are private."""

import base64
import secrets
from urllib.parse import parse_qs

import pytest

from indexer.admin import reports
from indexer.search.request import Request
from tests.support.loopback import Reply, page, prose, redirect, star

PASSWORD, TOKEN, COOKIE = "hunter-città", "token-5ec2e7", "cookie-91bd04"
FORM = page(
    "Accesso",
    "<form action=/search><input name=q></form><form method=post><input type=hidden name=csrf value=t0k>"
    "<input name=utente><input type=Password name=chiave><button name=go value=1>Entra</button></form>",
)


class Portal:
    """/staff/ needs a session, which lasts for `lifetime` pages. /open greets whoever is signed in."""

    def __init__(self, serve, lifetime):
        self.lifetime, self.sessions, self.posts = lifetime, {COOKIE: lifetime}, 0
        self.staff = star(12, "/staff/")
        self.staff["/staff/"] += '<a href="logout">Leave</a> <a href="/open">Open</a>'
        self.site = serve(dict.fromkeys(self.staff, self.guarded))
        self.site.pages["/"] = page("Top", "", ["/staff/"])
        self.site.pages["/open"] = lambda asked: page(
            "Open", "insider" if self.session(asked) else "stranger"
        )
        self.site.otherwise = lambda asked: (
            self.form(asked) if asked.path.startswith("/accesso") else Reply("", 404)
        )

    def session(self, asked):
        return asked.headers.get("Cookie", "").partition("s=")[2]

    def guarded(self, asked):
        if self.sessions.get(self.session(asked), 0) <= 0:
            return redirect(f"/accesso?to={asked.path}")
        self.sessions[self.session(asked)] -= 1
        return self.staff[asked.path]

    def form(self, asked):
        self.posts += asked.method == "POST"
        if parse_qs(asked.body.decode()) != {
            "csrf": ["t0k"],
            "utente": ["ada"],
            "chiave": [PASSWORD],
            "go": ["1"],
        }:
            return FORM
        self.sessions[key := secrets.token_hex(4)] = self.lifetime
        return redirect("/", **{"Set-Cookie": f"s={key}; Path=/"})


@pytest.fixture
def portal(scavo, serve):
    """A portal with a form, which has been crawled once."""
    portal = Portal(serve, lifetime=7)
    scavo.configure(
        f'[[site]]\nurl = "{portal.site.url}staff/"\n'
        'crawl = { user = "ada", password_env = "PORTAL", login.url = "/accesso" }'
    )
    scavo.environment["PORTAL"] = PASSWORD
    scavo.crawl(portal.site.url)
    return portal


def test_a_form_is_filled_in_again_when_the_session_expires(scavo, portal):
    assert scavo.everything(private=True) == {"/", "/open", *portal.staff}
    assert scavo.everything() == {"/", "/open"}
    assert scavo.found("stranger") == {"/open"}
    assert portal.posts >= 2
    assert "/staff/logout" not in portal.site.paths


def test_a_wrong_password_is_tried_once_and_costs_no_page(scavo, portal):
    scavo.environment["PORTAL"], portal.posts = "wrong", 0
    assert "user name or password is wrong" in scavo.crawl(portal.site.url, status=1)
    assert (portal.posts, scavo.found("word3", private=True)) == (1, {"/staff/p3"})


def test_an_expired_cookie_is_reported_and_the_form_replaces_no_page(scavo, serve):
    portal = Portal(serve, lifetime=12)
    scavo.configure(
        f'[[site]]\nurl = "{portal.site.url}staff"\ncrawl = {{ cookies_env = "JAR", public = true }}'
    )
    scavo.environment["JAR"] = f"s={COOKIE}"
    scavo.crawl(portal.site.url)
    portal.site.pages["/staff/p3"] = FORM
    assert "credentials were not accepted" in scavo.crawl(portal.site.url, status=1)
    assert scavo.everything() == {"/", "/open", *portal.staff}
    assert (scavo.found("word3"), scavo.found("accesso")) == ({"/staff/p3"}, set())
    assert len(reports.failures(scavo.store)) == 12


def test_secrets_reach_no_other_origin_log_or_file_and_their_pages_leave_no_trace(scavo, serve):
    basic = base64.b64encode(f"ada:{PASSWORD}".encode()).decode()

    def guarded(reply):
        def answer(asked):
            sent = [asked.headers[name] for name in ("Authorization", "X-Token", "Cookie")]
            return reply if sent == [f"Basic {basic}", TOKEN, f"s={COOKIE}"] else Reply("", 401)

        return answer

    other = serve({"/": page("Public", prose(1)), "/landing": page("Landing")})
    home = page("Salaries", f"confidential <a href='{other.url}'>embargoed</a>", ["/out"])
    site = serve({"/": guarded(home), "/out": guarded(redirect(other.url + "landing"))})
    scavo.configure(
        f'crawl.stranger_delay = 0\n[[site]]\nurl = "{site.url}"\n[site.crawl]\n'
        'user = "ada"\npassword_env = "PASS"\ncookies_env = "JAR"\nheaders_env = { X-Token = "TOKEN" }'
    )
    assert "PASS" in scavo.crawl(site.url, status=1)
    scavo.environment |= {"PASS": PASSWORD, "TOKEN": TOKEN, "JAR": f"s={COOKIE}"}
    log = scavo.run(*scavo.crawl_command(site.url, spider="web"), "-L", "DEBUG").stderr

    assert sorted(other.paths) == ["/", "/landing"]
    files = b"".join(file.read_bytes() for file in scavo.home.path.rglob("*") if file.is_file())
    for place in (log.encode(), files, "".join(str(asked.headers) for asked in other.requests).encode()):
        assert not any(secret.encode() in place for secret in (PASSWORD, basic, TOKEN, COOKIE))
    assert scavo.search("confidential", private=True).total == 1
    assert scavo.search("confidential or embargoed", mode="boolean").total == 0
    assert scavo.search("confidental").suggestion is None
    assert scavo.searcher.complete(Request("confid")) == []
    assert scavo.searcher.page_count(private=False) == 2
