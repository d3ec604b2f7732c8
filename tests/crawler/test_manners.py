"""robots.txt, pacing, and the guard against private addresses."""

import base64
import json
import ssl
import subprocess
import sys
from ipaddress import ip_address, ip_network
from itertools import pairwise
from types import SimpleNamespace

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from crawler.discovery.robots_txt import Robots
from crawler.frontier.hosts import Pace
from crawler.middlewares.politeness import retry_after
from crawler.middlewares.private_addresses import is_allowed
from indexer.admin.why import why
from indexer.urls.identity import resolve
from tests.crawler.servers import Crowd
from tests.support.loopback import Reply, Site, page, redirect, star
from tests.support.product import Product, outside_data


def gaps(requests):
    return [later - earlier for earlier, later in pairwise(sorted(asked.at for asked in requests))]


def test_the_standard_cases_of_robots_txt():
    rows = map(json.loads, outside_data("data/robots/cases.jsonl").read_text().splitlines())
    rows = [row for row in rows if row["kind"] == "standard" and "disputed" not in row]
    wrong = [
        row["id"]
        for row in rows
        if bool(Robots.parse(base64.b64decode(row["robots"]), row["agent"].lower()).refusal(row["url"]))
        == row["allowed"]
    ]
    assert len(rows) == 410
    assert wrong == []


def test_robots_txt_names_the_deciding_line_even_in_a_huge_group():
    agents = "".join(f"User-agent: bot{n}\n" for n in range(10_000))
    rules = "".join(f"Disallow: /a{n}\n" for n in range(10_000))
    robots = Robots.parse(f"User-agent: *\nDisallow: /\n{agents}User-agent: Scavo/1.0\n{rules}".encode())
    assert "“Disallow: /a123” for “User-agent: scavo”" in robots.refusal("https://example.org/a123x")
    assert robots.refusal("https://example.org/b") == ""


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    """One crawl of several sites, each of which behaves in its own way."""
    folder = tmp_path_factory.mktemp("manners")
    scavo = Product(folder / "data")
    crowd, refusals = Crowd(0.05, gathering=2), [Reply("", 429, {"Retry-After": "1"})]

    def collapsing(_):
        return star(90)["/"] if len(sites["collapsing"].paths) == 1 else Reply("", 503)

    keeper = Site({"/rules": "User-agent: *\nDisallow: /p1\n" + "#" * 600_000})
    sites = {
        "plain": Site(crowd.serving(star(30))),
        "delay": Site(star(4) | {"/robots.txt": "User-agent: scavo\nCrawl-delay: 0.4"}),
        "later": Site({"/": lambda _: refusals.pop() if refusals else page("Top")}),
        "much later": Site(star(9) | {f"/p{n}": Reply("", 503, {"Retry-After": "3600"}) for n in range(9)}),
        "redirected": Site(star(3) | {"/robots.txt": redirect(keeper.url + "rules")}),
        "broken branch": Site(star(90) | {f"/p{n}": Reply("", 502) for n in range(60)}),
        "collapsing": Site(dict.fromkeys(star(90), collapsing)),
        "forbidden": Site(star(2) | {"/robots.txt": Reply("User-agent: *\nDisallow: /", 403)}),
        "empty rule": Site(star(2) | {"/robots.txt": "User-agent: *\nDisallow:"}),
    }
    (folder / "urls").write_text("\n".join(site.url for site in sites.values()))
    scavo.crawl(folder / "urls", spider="list", follow="site")
    yield SimpleNamespace(scavo=scavo, sites=sites, crowd=crowd)
    for site in (keeper, *sites.values()):
        site.stop()


def test_a_host_gets_up_to_four_requests_at_once(hosts):
    assert 2 <= hosts.crowd.most <= 4


def test_the_crawler_says_who_it_is(hosts):
    assert hosts.sites["plain"].requests[0].headers["User-Agent"].startswith("Scavo/")


def test_a_crawl_delay_is_kept(hosts):
    assert min(gaps(hosts.sites["delay"].requests)) > 0.3


def test_a_short_retry_after_is_waited_out(hosts):
    assert gaps(asked for asked in hosts.sites["later"].requests if asked.path == "/")[0] > 0.95
    assert hosts.scavo.found("top") == {"/"}


def test_a_long_retry_after_leaves_the_host_for_a_later_crawl(hosts):
    site, scavo = hosts.sites["much later"], hosts.scavo
    assert len(site.paths) <= 5
    assert "Retry-After" in why(scavo.store, scavo.searcher, site.url + "p8").verdict


def test_a_broken_branch_does_not_cost_the_rest_of_its_site(hosts):
    assert hosts.scavo.search("page", site=hosts.sites["broken branch"].host).total == 30


def test_a_host_that_collapses_is_left_alone(hosts):
    assert len(hosts.sites["collapsing"].paths) < 100


def test_robots_txt_may_redirect_to_another_host(hosts):
    assert sorted(hosts.sites["redirected"].paths) == ["/", "/p2"]


@pytest.mark.parametrize("name", ["forbidden", "empty rule"])
def test_a_robots_txt_that_is_denied_or_has_an_empty_rule_allows_everything(hosts, name):
    assert hosts.sites[name].paths == ["/", "/p1"]


def test_robots_txt_is_read_again_when_it_has_expired(scavo, serve):
    def home(_):
        site.pages["/robots.txt"] = "User-agent: *\nDisallow: /p1"
        return star(3)["/"]

    site = serve(star(3) | {"/": home})
    program = "import crawler.middlewares.robots as r; r.FRESH_SECONDS = 0; import crawler.__main__"
    command = [sys.executable, "-c", program, "crawl", "site", f"-astart={site.url}"]
    subprocess.run(command, env=scavo.environment, check=True, capture_output=True)
    assert site.paths == ["/", "/p2"]


def test_a_host_that_slows_gets_fewer_requests_until_it_recovers():
    pace = Pace(4, 4)
    for seconds in [0.05] * 10 + [2] * 4:
        pace.answered(seconds)
    assert (pace.window, pace.rest > 1) == (1, True)
    for _ in range(20):
        pace.answered(0.05)
    assert (pace.window, pace.rest) == (4, 0)


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("7", 7), ("Thu, 01 Jan 1970 00:02:00 GMT", 20), ("soon", 0), ("-3", 0), (None, 0), ("9" * 30, 86400)],
)
def test_retry_after(value, seconds):
    assert retry_after(value, now=100) == seconds


def test_strangers_get_one_request_a_second(scavo, serve):
    stranger = serve(star(2), host="127.0.0.3")
    scavo.configure('crawl.allow_networks = ["127.0.0.3"]')
    scavo.crawl(serve({"/": page("Top", "", [stranger.url])}).url, spider="web")
    assert stranger.paths == ["/", "/p1"]
    assert min(gaps(stranger.requests)) > 0.9


def test_private_addresses_that_were_not_named_get_no_request(scavo, serve):
    private, by_name = serve(star(2), host="127.0.0.2"), serve(star(2))
    disguises = [f"http://2130706434:{private.port}/", f"http://localhost:{by_name.port}/", "/out"]
    site = serve(
        {
            "/": page("Top", "", [private.url + "p1", *disguises]),
            "/out": redirect(private.url + "x"),
        }
    )
    scavo.configure('crawl.allow_networks = ["127.0.0.3"]')
    scavo.crawl(site.url, spider="web")
    assert private.requests == by_name.requests == []
    assert "127.0.0.2 is a private address" in why(scavo.store, scavo.searcher, private.url + "p1").verdict


def test_a_start_may_not_redirect_to_another_private_address(scavo, serve):
    private = serve(star(2), host="127.0.0.2")
    assert "private address" in scavo.crawl(serve({"/": redirect(private.url)}).url, status=1)
    assert private.requests == []


def test_which_addresses_are_private():
    private = "10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.9 100.64.0.1 0.0.0.0 224.0.0.1 ::1 :: fd00::1 fe80::1 fec0::1"
    wrapped = " ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1"
    assert not any(is_allowed(ip_address(each), []) for each in (private + wrapped).split())
    assert all(
        is_allowed(ip_address(each), []) for each in ("93.184.215.14", "2a00:1::1", "64:ff9b::5db8:d70e")
    )
    assert is_allowed(ip_address("::ffff:10.0.0.1"), [ip_network("fd00::/8"), ip_network("10.0.0.0/8")])


def test_a_ca_file_is_trusted(scavo, serve):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    site = serve(star(2), tls=context)
    scavo.configure('crawl.ca_file = "ca.pem"')
    assert "ca_file" in scavo.crawl(site.url, status=1)
    authority.cert_pem.write_to_path(scavo.home.path / "ca.pem")
    scavo.crawl(site.url)
    assert scavo.everything() == {"/", "/p1"}


def test_a_proxy_is_used(scavo, serve):
    site = serve()
    proxy = serve({site.url: page("By proxy")}, host="127.0.0.2")
    scavo.configure(f'crawl.proxy = "{proxy.origin}"')
    scavo.environment = {
        name: value for name, value in scavo.environment.items() if name.lower() != "no_proxy"
    }
    scavo.crawl(site.url)
    assert (scavo.found("proxy"), site.requests) == ({"/"}, [])


@given(
    st.text("ab/?&=;#%(S)1._", max_size=20),
    st.sampled_from(["", "utm_source=x", ";jsessionid=1A"]),
    st.text("ab&=?/"),
)
def test_a_clean_url_stays_as_it_is(before, noise, after):
    url = resolve(f"/x{before}{noise}{after}", "https://example.org/")
    assert resolve(url) == url
