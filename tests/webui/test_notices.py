"""What a crawl finds reaches both the mail and the admin's pages."""

# ruff: noqa: F811
from indexer.jobs import queue
from tests.support.commands import run
from tests.support.loopback import Reply, page
from tests.support.mail import post  # noqa: F401
from tests.support.pages import link, parsed, text_of


def test_crawls_bring_broken_links_holds_and_failed_checks_to_the_mail_and_the_admin(
    scavo, serve, post, admin
):
    paths = [f"/p{n}" for n in range(20)]
    site = serve(
        {"/": page("Home", links=[*paths, "/lost"])} | {p: page(p, f"Text of {p} alone") for p in paths}
    )
    postbox = post("")
    run(scavo, "checks", "add", "tuition", site.origin + "/p1")
    assert "Check failed: “tuition”" in scavo.crawl(site.url)
    assert [job.task for job in queue.recent_jobs(scavo.store)] == ["notify"]
    assert "FAILED" in run(scavo, "checks", status=1)
    site.pages.update(dict.fromkeys(paths, Reply(status=404)))
    scavo.crawl(site.url, status=1)
    run(scavo, "worker", "--until-idle")
    (mail,) = postbox.take().values()
    assert "Crawls that wait for approval (1)" in mail
    assert f"{site.url} links to {site.origin}/lost" in mail

    dashboard = admin.see("/")
    assert len(dashboard.cssselect(".trends rect")) == 2
    assert f"{site.host}/lost" in text_of(admin.see("/reports"))
    assert "21 new" in text_of(admin.see("/crawls/1"))
    assert "404" in text_of(admin.see("/why", url=site.origin + "/lost"))
    admin.press(parsed(admin.client.get(link(dashboard, "Review"))), "Approve")
    assert scavo.everything() == {"/"}
    admin.press("/checks", "Remove")
    assert "no checks" in run(scavo, "checks")
