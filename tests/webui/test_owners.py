"""What the owner of a folder can reach. `test_roles` walks every route as the owner of another host."""

import pytest

from indexer.admin import removals, site_settings
from indexer.jobs import queue, schedules
from indexer.model.visit import Outcome
from indexer.store import jobs
from tests.support.commands import run
from tests.support.crawls import crawl, pages_of
from tests.support.loopback import page, redirect
from tests.support.pages import parsed, text_of
from tests.support.people import owner_of
from tests.support.product import ORIGIN

pytestmark = pytest.mark.slow

LAW = f"{ORIGIN}/law/"
SECRETS = f"""
[[site]]
url = "{ORIGIN}/"
crawl = {{ user = "robot", password_env = "ROBOT_SECRET", exclude = ["/payroll/"], public = true }}
"""


@pytest.fixture
def owner(app):
    return owner_of(app, LAW)


def post(owner, path, **data):
    token = owner.see("/sites").forms[0].fields["csrf_token"]
    return owner.client.post(f"/admin{path}", data=data | {"csrf_token": token})


def test_an_owner_of_a_folder_sees_nothing_of_the_rest_of_its_host(scavo, owner):
    scavo.configure(SECRETS)
    crawl(scavo, pages_of("/", "/law/", "/law/fees", "/art/", "/art/paint", "/art/old/a"))
    removals.exclude(scavo.store, scavo.settings, f"{ORIGIN}/art/old/")
    schedules.set_schedule(scavo.store, f"{ORIGIN}/art/", "day")
    queue.enqueue(scavo.store, "site", {"start": f"{ORIGIN}/law"})  # which covers the whole host
    assert text_of(owner.see("/"), ".figures") == "2 searchable pages 1 site 0 open jobs 0 broken links"
    for path in (
        "/",
        "/sites",
        "/jobs",
        "/crawls",
        "/removals",
        *(f"{each}?url={LAW}" for each in ("/site", "/site/settings", "/tree")),
    ):
        shown = owner.client.get(f"/admin{path}").text
        assert not [
            word for word in ("/art/", 'robot"', "ROBOT_SECRET", "payroll", "6 new") if word in shown
        ], path
    for path in (
        "/jobs/1",
        "/jobs/99",
        "/crawls/1",
        "/crawls/99",
        f"/site?url={ORIGIN}/",
        f"/tree?url={ORIGIN}/",
    ):
        assert owner.client.get(f"/admin{path}").status_code == 403


@pytest.mark.parametrize(
    "url",
    [
        f"{ORIGIN}/",
        f"{ORIGIN}/law-old/",
        f"{LAW}../art/",
        f"{LAW}..%2Fart/",
        f"{ORIGIN}/law*",
        f"{ORIGIN}:8443/law/",
        "file:///srv/",
        "/srv",
        "",
    ],
)
def test_an_owner_is_kept_from_other_places(scavo, owner, url):
    requests = {
        "/sites": {},
        "/site/recrawl": {},
        "/site/settings": {"action": "save"},
        "/tree": {"action": "exclude"},
        "/schedules": {"every": "day", "at": "03:00"},
    }
    for path, data in requests.items():
        assert post(owner, path, url=url, **data).status_code in (400, 403), path
    assert not queue.recent_jobs(scavo.store)
    assert not schedules.schedules(scavo.store)
    assert not removals.exclusions(scavo.store)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"start": f"{ORIGIN}/law"}, "would leave your sites"),
        ({"start": "https://intranet.example/"}, "would leave your sites"),
        ({"origins": "https://elsewhere.example"}, "Only an admin can allow"),
        ({"origins": "*"}, "must look like"),
    ],
)
def test_an_owners_settings_cannot_lead_out_of_their_sites(scavo, owner, typed, cause):
    assert cause in text_of(owner.press(f"/site/settings?url={LAW}", "Save", 400, **typed), "[role=alert]")
    assert not scavo.settings.site


def test_saving_sets_nothing_that_is_not_on_the_form(scavo, owner):
    scavo.configure(SECRETS)
    smuggled = {"public": "false", "crawl.user": "me", "password_env": "HOME", "site.0.crawl.user": ""}
    owner.press(f"/site/settings?url={LAW}", "Save", name='Law"\n[web]\ntitle = "x', **smuggled)
    added = f'\n[[site]]\nurl = "{LAW}"\nname = "Law\\" [web] title = \\"x"\n'
    assert scavo.home.settings_file.read_text() == SECRETS + added


def test_an_owners_crawl_stays_in_their_folder_and_tells_of_nothing_else(scavo, app, serve):
    other = serve({"/": page("Elsewhere")})
    site = serve({"/law/": page("Law", links=["/art/", "a"]), "/law/a": page("A"), "/art/": page("Art")})
    site.pages["/law/moved/"] = redirect(other.url, 301)
    owner = owner_of(app, f"{site.origin}/law/")
    owner.press("/sites", "Crawl", url=f"{site.origin}/law")
    owner.press("/sites", "Crawl", url=f"{site.origin}/law/moved/")
    run(scavo, "worker", "--until-idle")
    assert (scavo.everything(), other.requests) == ({"/law/", "/law/a"}, [])
    assert "/art/" not in site.paths
    shown = text_of(owner.see("/jobs/1"))
    assert "2 fetched" in shown
    assert str(scavo.home.path) not in shown
    assert f"it redirects to {other.url}, outside" in text_of(owner.see("/jobs/2"), "pre")


def test_a_failure_that_is_about_the_server_is_left_to_an_admin(scavo, owner):
    job = queue.find_job(scavo.store, queue.enqueue(scavo.store, "site", {"start": LAW}))
    with scavo.store.writing() as connection:
        jobs.move(
            connection,
            job,
            jobs.JobState.FAILED,
            report="Error: /srv/scavo.toml: `/payroll/` matches nothing",
        )
    assert text_of(owner.see("/jobs/1"), "pre") == "An admin can read here why it failed."


@pytest.mark.parametrize(("also_lost", "status"), [([], 200), (["/art/a"], 403)])
def test_an_owner_decides_a_hold_only_if_all_its_pages_are_theirs(scavo, owner, also_lost, status):
    paths = [f"/law/{number}" for number in range(10)]
    crawl(scavo, pages_of(*paths, "/art/a"))
    crawl(scavo, dict.fromkeys(paths + also_lost, Outcome.GONE), hold_share=0.3)
    assert owner.client.get("/admin/holds/1").status_code == status
    assert ("is held" in text_of(owner.see("/"))) == (status == 200)


def test_an_owner_cannot_undo_a_crawl_that_changed_pages_of_others(scavo, owner):
    crawl(scavo, pages_of("/law/", "/art/"), LAW)
    shown = owner.see("/crawls/1")
    assert "/art/" not in text_of(shown)
    assert "only an admin can undo it" in text_of(owner.press(shown, "Undo this crawl", 400))
    assert len(scavo.everything()) == 2


@pytest.mark.parametrize("private", [f"{LAW}HR/", "https://www.example.org/law/hr/"])
def test_a_table_that_an_owner_adds_makes_no_private_page_public(scavo, owner, visitor, private):
    scavo.configure(f'{SECRETS}[[site]]\nurl = "{private}"\ncrawl.public = false\n')
    scavo.index({"/law/hr/pay": page("Pay", "Salaries")})
    owner.press(f"/site/settings?url={LAW}hr/", "Save", name="Staff")
    assert scavo.settings.site_of(f"{LAW}hr/pay").name == "Staff"
    assert visitor.get("/api/search?q=salaries").json["total"] == 0
    assert owner.client.get("/api/search?q=salaries").json["total"] == 1


def test_an_owner_can_queue_no_crawl_that_the_worker_could_not_start(scavo, owner):
    for url in (f"{LAW}\0a", f"{LAW}#{'a' * 200_000}"):
        assert post(owner, "/sites", url=url).status_code == 400
    post(owner, "/sites", url=LAW, explore="\0")
    assert [job.arguments for job in queue.recent_jobs(scavo.store)] == [
        {"start": LAW, "explore": "1", "stay": "1"}
    ]


def test_a_refused_form_is_answered_whatever_page_it_names_as_its_own(owner):
    for back in ("/admin/€?€", "/admin/people", "/admin/nothing"):
        answer = post(owner, "/exclusions/lift", url=LAW, back=back)
        assert "is not an excluded branch" in text_of(parsed(answer, 400))
        assert "Add a person" not in answer.text


def test_the_form_adds_no_fields_or_tabs_beyond_what_all_sites_may_have(scavo, owner):
    many = range(site_settings.MAX_OF_ALL_SITES)
    fields = "".join(f'text.fields.f{number}.selector = "b"\n' for number in many)
    tabs = "".join(f'collections.t{number}.label = "T"\n' for number in many)
    scavo.configure(f'[[site]]\nurl = "{LAW}old/"\n{fields}{tabs}')
    for typed in ({"fields.name": "more", "fields.selector": "i"}, {"collections.name": "more"}):
        refusal = owner.press(f"/site/settings?url={LAW}", "Save", 400, **typed)
        assert "All sites together may have 200" in text_of(refusal, "[role=alert]")
    owner.press(f"/site/settings?url={LAW}", "Save", name="Law")
