"""Pages that close and open again, and credentials that stop working. All sites share the same three crawls."""

from types import SimpleNamespace

import pytest

from indexer.admin import crawls
from indexer.model.visit import Outcome, Visit
from tests.support.loopback import Reply, Site, page, prose, redirect, star, urlset
from tests.support.product import Product

pytestmark = pytest.mark.slow

FIELDS = "<label>Name <input name=u></label><input type=password name=p><button>OK</button>"
FORM = page("Sign in", f"<form method=post>{FIELDS}</form>")
BOX = f"<h3>Member login</h3><form action=/login>{FIELDS}</form>"
PROTECTED = page(
    "Protected: Salaries",
    "<h1>Protected: Salaries</h1><form action='/wp-login.php?action=postpass'><p>This content is protected.</p>"
    f"<input name=post_password type=password></form><p>{prose('comments', 60)}</p>",
)
SECRET = page("Salaries", f"zebrafish {prose('secret', 60)}", ["/behind", "/also"])
PAGES = star(6) | {
    "/p1": SECRET,
    "/behind": page("Behind", prose("behind")),
    "/also": page("Also", prose("also")),
    "/robots.txt": "User-agent: *\nDisallow: /konto",
}


def closures(sso):
    """What /p1 turns into, and what else its site then has."""
    return {
        "form": {"/p1": FORM},
        "form with noindex": {"/p1": FORM + "<meta name=robots content=noindex>"},
        "form in an unknown language": {"/p1": page("Ingia", f"<p>{prose(7, 20)}</p><form>{FIELDS}</form>")},
        "notice under a box": {
            "/p1": page("Salaries", f"<header>{BOX}</header><p>Please log in to read this.")
        },
        "form after a teaser": {
            "/p1": page("Salaries", f"<p>{prose('secret', 35)}</p>Log in <form>{FIELDS}</form>")
        },
        "protected post": {"/p1": PROTECTED},
        "redirect": {"/p1": redirect("/door"), "/door": FORM},
        "chain": {"/p1": redirect("/a", 301), "/a": redirect("/b"), "/b": redirect("/door"), "/door": FORM},
        "meta refresh": {"/p1": page(head="<meta http-equiv=refresh content='0;url=/door'>"), "/door": FORM},
        "redirect to 401": {"/p1": redirect("/door"), "/door": Reply("", 401)},
        "wordpress": {
            "/p1": redirect("/wp-login.php?redirect_to=x"),
            "/robots.txt": "User-agent: *\nDisallow: /wp-login.php",
        },
        "forbidden form": {"/p1": redirect("/konto?zurueck=%2Fp1")},
        "form on another host": {"/p1": redirect(sso.url + "start")},
        "form drawn by scripts": {"/p1": redirect(sso.url + "oauth2/authorize?client=1")},
        **{str(status): {"/p1": Reply("", status)} for status in (401, 402, 403, 407, 451)},
        "script": {
            "/p1": "<script>window.location.href = '/door' + location.search</script>",
            "/door": FORM,
        },
        "script with a notice": {
            "/p1": page("One moment", "<p>Redirecting</p><script>location.replace('/door')</script>"),
            "/door": FORM,
        },
        "meta refresh that waits": {
            "/p1": page("One moment", head="<meta http-equiv=refresh content='3;url=/door'>"),
            "/door": FORM,
        },
        "refresh header": {"/p1": Reply("", headers={"Refresh": "0; url=/door"}), "/door": FORM},
        "notice with a link": {
            "/p1": page("Salaries", "<p>Please <a href=/door>log in</a> to see this page.</p>")
        },
    }


CLOSURES = list(closures(SimpleNamespace(url="")))
BOXES = {
    "header": f"<header>{BOX}</header>",
    "aside": f"<aside>{BOX}</aside>",
    "sidebar": f"<div class=sidebar>{BOX}</div>",
    "plain": f"<div>{BOX}</div>",
}
SITEMAP_REFUSALS = {
    "sitemap 401": Reply("", 401),
    "sitemap 403": Reply("", 403),
    "sitemap redirect": redirect("/door"),
    "sitemap form": FORM,
}
LISTED = {"/sitemap.xml": urlset("/listed", "/open")} | {
    path: page(path, prose(path)) for path in ("/listed", "/open")
}
REFUSALS = {
    "cookie 401": ('cookies_env = "JAR"', Reply("", 401)),
    "cookie 403": ('cookies_env = "JAR"', Reply("", 403)),
    "cookie form": ('cookies_env = "JAR"', FORM),
    "basic 401": ('user = "ada", password_env = "JAR"', Reply("", 401)),
    "header redirect": ('headers_env = { X-Token = "JAR" }', redirect("/login")),
}


def guarded(reply, refusal):
    def answer(asked):
        is_known = any(name in asked.headers for name in ("Cookie", "Authorization", "X-Token"))
        return reply if is_known else refusal

    return answer


def table(site, rules):
    return f'[[site]]\nurl = "{site.url}"\ncrawl = {{ {rules} }}\n'


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """What the public and the staff found on each site: after the sites closed, and after they opened again."""
    folder = tmp_path_factory.mktemp("closing")
    scavo = Product(folder / "data")
    scavo.environment["JAR"] = "s=1"
    sso = Site({"/start": redirect("/form"), "/form": FORM})
    sso.otherwise = page("Acme", "<div id=app></div><script src=app.js></script>")
    changes = closures(sso)
    for name in changes:
        changes[name] |= {"/also": Reply("", 401)}
    changes |= {
        name: {
            "/p1": page("News", f"{box}<p>today {prose(name)}</p>", ["/fresh"]),
            "/fresh": page("Fresh", box + prose(8)),
        }
        for name, box in BOXES.items()
    }
    changes |= {
        "everywhere": {path: redirect(f"/login?next={path}") for path in PAGES if path != "/robots.txt"},
        "held": dict.fromkeys(["/p2", "/p3", "/p4", "/p5", "/behind", "/also"], Reply("", 404))
        | {"/p1": FORM},
        "section 403": dict.fromkeys(["/p1", "/p2", "/p3", "/p4", "/behind", "/also"], Reply("", 403)),
        "all but home 403": {path: Reply("", 403) for path in PAGES if path not in ("/", "/robots.txt")},
        "all 402": dict.fromkeys(PAGES, Reply("", 402)),
        "maintenance": {
            path: page("Back soon", "<p>Login is down too. <a href=/login>Log in</a></p>") for path in ALL
        },
        "script to another page": {"/p1": page("Moved", "<p>Onward</p><script>location = '/p2'</script>")},
        "moved": {"/p1": redirect("/how-to-login", 301), "/how-to-login": SECRET + BOXES["plain"]},
        "no longer public": dict.fromkeys(star(6), Reply("", 500)),
        "credentials added": dict.fromkeys(star(6), Reply("", 401)),
        "one page forbidden": {"/p1": Reply("", 403)},
        "inner credentials deleted": {"/p1": Reply("", 500)},
    }
    # The home page and /p2 are open to everyone, so that they answer whatever becomes of the credentials.
    behind_login = [path for path in PAGES if path not in ("/", "/p2", "/robots.txt")]
    changes |= {name: dict.fromkeys(behind_login, refusal) for name, (_, refusal) in REFUSALS.items()}
    changes |= {
        name: {"/sitemap.xml": refusal, "/listed": refusal, "/door": FORM}
        for name, refusal in SITEMAP_REFUSALS.items()
    }
    sites = {name: Site(PAGES, validates=True) for name in changes}
    for name in SITEMAP_REFUSALS:
        sites[name].pages |= LISTED
    with_cookie = {"one page forbidden": ('cookies_env = "JAR"', Reply("", 403))}
    tables = f'[[site]]\nurl = "{sso.url}"\n'
    for name, (rules, refusal) in (REFUSALS | with_cookie).items():
        sites[name].pages |= {path: guarded(PAGES[path], refusal) for path in behind_login}
        tables += table(sites[name], rules)
    originals = {name: dict(site.pages) for name, site in sites.items()}
    (starts := folder / "urls").write_text("\n".join(site.url for site in sites.values()))

    def crawl(status):
        command = scavo.crawl_command(starts, "list", follow="site")
        return scavo.run(*command, "-sRETRY_TIMES=0", status=status).stderr

    def found(**parameters):
        return {name: scavo.everything(site=site.host, **parameters) for name, site in sites.items()}

    tables += table(sites["inner credentials deleted"], 'cookies_env = "JAR", public = true')
    inner = (
        f'[[site]]\nurl = "{sites["inner credentials deleted"].url}p1"\ncrawl.headers_env.X-Token = "JAR"\n'
    )
    scavo.configure(tables + inner + table(sites["no longer public"], 'cookies_env = "JAR", public = true'))
    crawl(status=0)
    seen = SimpleNamespace(sites=sites, at_first=found())
    for name, change in changes.items():
        sites[name].pages |= change
    tables += "".join(
        table(sites[name], 'cookies_env = "JAR"') for name in ("no longer public", "credentials added")
    )
    scavo.configure(tables)
    seen.report = crawl(status=1)
    seen.public, seen.private, seen.updated = found(), found(private=True), scavo.search("today", fold=0)
    seen.held = {hold.site for hold in crawls.holds(scavo.store)}
    seen.closed = crawls.crawls(scavo.store)[0].closed
    for name, site in sites.items():
        site.pages = originals[name]
        site.requests.clear()
    crawl(status=0)
    seen.reopened = found()
    yield seen
    for site in [sso, *sites.values()]:
        site.stop()


ALL = PAGES.keys() - {"/robots.txt"}


@pytest.mark.parametrize("name", CLOSURES)
def test_a_closed_page_is_hidden_and_those_behind_it_answer_for_themselves(world, name):
    assert world.public[name] == world.private[name] == ALL - {"/p1", "/also"}
    assert world.sites[name].host not in world.held


@pytest.mark.parametrize("name", [*CLOSURES, "everywhere", "section 403"])
def test_a_closed_page_returns_on_a_304(world, name):
    assert world.reopened[name] == ALL
    assert {asked.status for asked in world.sites[name].requests if asked.path == "/p1"} == {304}


def test_a_site_that_closes_whole_is_hidden_whole(world):
    assert world.public["everywhere"] == set()


def test_a_page_closes_although_its_crawl_is_held(world):
    assert world.sites["held"].host in world.held
    assert world.public["held"] == ALL - {"/p1"}


def test_403_closes_pages_only_while_the_site_answers_beyond_its_home_page(world):
    assert world.public["section 403"] == {"/", "/p5"}
    assert world.public["all but home 403"] == ALL
    assert world.sites["all but home 403"].host in world.held


@pytest.mark.parametrize("name", ["all 402", "maintenance"])
def test_a_site_that_is_down_is_held_and_does_not_close(world, name):
    assert world.public[name] == ALL
    assert world.sites[name].host in world.held


def test_a_script_that_leads_to_no_form_closes_nothing(world):
    assert "/p1" in world.public["script to another page"]


@pytest.mark.parametrize("name", SITEMAP_REFUSALS)
def test_pages_that_only_a_closed_sitemap_lists_answer_for_themselves(world, name):
    assert world.at_first[name] == ALL | {"/listed", "/open"}
    assert world.public[name] == ALL | {"/open"}


def test_a_page_that_moves_to_an_address_like_a_forms_does_not_close(world):
    assert world.public["moved"] == ALL - {"/p1"} | {"/how-to-login"}


@pytest.mark.parametrize("name", BOXES)
def test_a_sign_in_box_beside_a_pages_text_is_no_wall(world, name):
    assert world.sites[name].url + "p1" in [hit.url for hit in world.updated.hits]
    assert "/fresh" in world.public[name]


@pytest.mark.parametrize("name", REFUSALS)
def test_private_pages_stay_when_credentials_are_refused(world, name):
    assert (world.private[name], world.public[name]) == (ALL, set())
    assert world.sites[name].host not in world.held


def test_one_page_that_working_credentials_do_not_open_closes(world):
    assert world.private["one page forbidden"] == ALL - {"/p1"}


@pytest.mark.parametrize("name", ["no longer public", "credentials added"])
def test_todays_rules_make_a_page_private_although_it_cannot_be_fetched(world, name):
    assert (world.at_first[name], world.public[name], world.private[name]) == (ALL, set(), ALL)


def test_an_outer_public_shows_a_page_only_once_its_own_credentials_have_fetched_it(world):
    name = "inner credentials deleted"
    assert world.at_first[name] == world.public[name] == ALL - {"/p1"}
    assert world.private[name] == world.reopened[name] == ALL


def test_the_summary_counts_the_pages_that_closed(world):
    assert world.closed == 2 * len(CLOSURES) + len(ALL) + 1 + 6 + 1 + len(SITEMAP_REFUSALS)
    assert f"{world.closed} closed" in world.report


def test_refused_credentials_are_named_beside_a_hold(world):
    assert "The credentials were not accepted" in world.report


def test_a_refresh_closes_a_page_and_does_not_fail_while_it_stays_closed(scavo, serve):
    site = serve(star(5))
    scavo.crawl(site.url)
    site.pages |= dict.fromkeys(["/p1", "/p2", "/p3"], redirect("/door")) | {"/door": FORM}
    report = scavo.crawl(None, spider="refresh", force=True, status=1)
    assert "no longer open to the public: 3" in report
    assert scavo.everything() == {"/", "/p4"}
    assert "3 not open to the public" in scavo.crawl(None, spider="refresh", force=True)


def test_all_pages_close_behind_a_start_that_used_to_redirect(scavo, serve, tmp_path):
    pages = {"/": redirect("/en/"), "/en/": page("Home", prose(1), ["/en/a"]), "/en/a": page("A", prose(2))}
    pages |= {"/sitemap.xml": urlset("/unlinked"), "/unlinked": page("Unlinked", prose(3))}
    sites = {refusal: serve(pages) for refusal in ("401", "redirect", "form")}
    (starts := tmp_path / "urls").write_text("\n".join(site.url for site in sites.values()))
    command = scavo.crawl_command(starts, "list", follow="site")
    scavo.run(*command)
    assert scavo.everything() == {"/en/", "/en/a", "/unlinked"}
    for site, refusal in zip(sites.values(), [Reply("", 401), redirect("/door"), FORM], strict=True):
        site.pages = dict.fromkeys(pages, refusal) | {"/door": FORM}
    scavo.run(*command, status=1)
    assert scavo.everything() == set()


def test_an_excluded_address_is_not_asked_for_to_judge_a_redirect(scavo, serve):
    site = serve(star(5) | {"/account/login": FORM})
    scavo.configure(table(site, 'exclude = ["/account/"]'))
    scavo.crawl(site.url)
    site.pages["/p1"] = redirect("/account/login")
    assert "1 closed" in scavo.crawl(site.url)
    assert "/account/login" not in site.paths


def test_a_sitemap_that_has_failed_before_is_named_when_it_fails_again(scavo, serve):
    site = serve(star(3) | {"/sitemap.xml": Reply("", 400)})
    scavo.index({site.url + "sitemap.xml": Visit(site.url + "sitemap.xml", Outcome.FAILED, "it is damaged")})
    report = scavo.crawl(site.url)
    assert "sitemap.xml: HTTP 400" in report
    assert "another process" not in report
