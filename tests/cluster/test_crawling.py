"""Crawlers and workers on several nodes, while servers and crawlers die."""

import json
import os
import signal
from itertools import dropwhile, pairwise
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest

from crawler.addon import CrawlConfig
from crawler.frontier.session import CrawlSession
from crawler.spiders.site import SiteSpider
from indexer.admin import crawls
from indexer.errors import UnavailableError
from indexer.jobs import dispatcher as workers
from indexer.jobs import queue
from indexer.jobs.wakeup import has_worker
from indexer.store.database import Store
from indexer.store.tables import pages
from tests.crawler.servers import Crowd
from tests.support.commands import run
from tests.support.loopback import page, prose, star
from tests.support.postgres import PASSWORD, execute
from tests.support.product import Product, scrapyd, wait_for
from tests.webui.test_jobs import CHAIN, goes_on, reaches, slow_site, worker  # noqa: F401

DELAY = 0.2


def ask(url, **form):
    with urlopen(url, urlencode(form).encode() or None) as response:
        return json.load(response)


def tangle(name, count):
    def links(n):
        return [
            f"/{m}" for m in (3 * n + 1, 3 * n + 2, 3 * n + 3, n // 2) if 0 < m < count + 3
        ]  # three are broken

    return {f"/{n or ''}": page(name, f"common {prose(f'{name}{n}')}", links(n)) for n in range(count)}


def stored(product, url=None):
    with Store(product.home, url) as store, store.reading() as connection:
        return {(row.url, row.outcome, row.digest) for row in connection.execute(pages.select())}


def searchable(product):
    results = [product.search("common", fold=0, per_page=100, page=n) for n in range(1, 8)]
    return sorted(hit.url for result in results for hit in result.hits)


def test_three_crawlers_on_two_nodes_outlast_a_kill_and_both_servers_restarts(
    serve, tmp_path, monkeypatch, postgres, database, opensearch, index_url
):
    paced = [serve(tangle(f"paced{n}", 70)) for n in range(2)]
    free = [serve(tangle(f"free{n}", 150)) for n in range(3)]
    (urls := tmp_path / "urls").write_text("\n".join(site.url for site in paced + free))
    clean = Product(tmp_path / "clean")
    clean.crawl(urls, spider="list", follow="site")
    expected = stored(clean), searchable(clean)
    assert len(expected[1]) == 590
    for site in paced:
        site.pages["/robots.txt"] = f"User-agent: *\nCrawl-delay: {DELAY}"
        site.requests.clear()
    for site in free:
        site.pages = Crowd(0.3).serving(site.pages)

    monkeypatch.setenv("SCAVO_STORE_URL", database)
    monkeypatch.setenv("SCAVO_INDEX_URL", index_url)
    web, one, two = (Product(tmp_path / name) for name in ("web", "one", "two"))

    def goes_on_crawling():
        asked = sum(len(site.requests) for site in paced)
        wait_for(lambda: sum(len(site.requests) for site in paced) > asked + 6)

    def jobs(state):
        return [job for node in nodes for job in ask(f"{node}/listjobs.json?project=scavo")[state]]

    with (
        scrapyd(tmp_path / "a", one.environment) as first,
        scrapyd(tmp_path / "b", two.environment) as second,
    ):
        nodes = [first, second]
        for node in (first, first, second):
            form = {"project": "scavo", "spider": "list", "start": urls, "follow": "site"}
            # So few that no one crawler can keep all five sites busy.
            assert ask(f"{node}/schedule.json", **form, setting="CONCURRENT_REQUESTS=6")["status"] == "ok"
        wait_for(lambda: crawls.crawls(web.store))
        wait_for(lambda: len(execute(database, "SELECT DISTINCT owner FROM frontier WHERE owner > ''")) == 3)
        goes_on_crawling()
        paced_hosts = ", ".join(f"'{site.host}'" for site in paced)
        ((owner,),) = wait_for(
            lambda: execute(database, f"SELECT owner FROM slots WHERE host IN ({paced_hosts}) LIMIT 1")
        )
        victim = next(job["pid"] for job in jobs("running") if owner.startswith(f"{job['pid']}@"))
        os.kill(victim, signal.SIGKILL)
        goes_on_crawling()
        with postgres.stopped():
            wait_for(lambda: sum("Waiting for it" in log.read_text() for log in tmp_path.rglob("*.log")) >= 2)
        goes_on_crawling()
        with opensearch.stopped():
            goes_on_crawling()
        wait_for(lambda: len(jobs("finished")) == 3, 180)

    logs = [log.read_text() for log in tmp_path.rglob("*.log")]
    assert sum("Searchable in" in log and "Error" not in log for log in logs) == 2, logs
    assert not any(PASSWORD in log for log in logs)
    assert (stored(web), searchable(web)) == expected
    assert [(crawl.state, crawl.new) for crawl in crawls.crawls(web.store)] == [("done", 590)]
    for site in paced:
        # No crawler can know of the delay before the first has read robots.txt.
        times = [asked.at for asked in site.requests]
        known = len(site.requests) - len(list(dropwhile(lambda a: a.path == "/robots.txt", site.requests)))
        assert min(later - earlier for earlier, later in pairwise(times[known - 1 :])) >= DELAY


def test_a_commit_that_the_crawler_never_heard_of_loses_no_lease(node, monkeypatch):
    spider = SiteSpider(CrawlConfig(node.home), _workers=None, start="https://example.org/")
    session, alongside = (
        CrawlSession(spider.plan, spider.store, node.settings, spider.filters),
        Store.alongside,
    )
    session.join()

    def unheard(store, work):
        alongside(store, work)
        raise UnavailableError("The store went away.")

    with monkeypatch.context() as patch:
        patch.setattr(Store, "alongside", unheard)
        assert session.next_entry() is None
    assert wait_for(session.next_entry)[0].url == "https://example.org/"
    session.close()


def test_a_budget_of_pages_holds_across_crawlers(node, serve):
    site = serve(Crowd(0.1).serving(star(200)))
    crawlers = [node.start(*node.crawl_command(site.url, max_pages=120)) for _ in range(3)]
    reports = [crawler.communicate(timeout=100)[1] for crawler in crawlers]
    assert [crawler.returncode for crawler in crawlers] == [0, 0, 0], reports
    assert len(site.paths) == node.search("page or home", mode="boolean", fold=0).total == 120


def test_one_worker_leads_and_a_job_outlives_a_restart_of_the_store(node, tmp_path, postgres, slow_site):  # noqa: F811
    other, web = Product(tmp_path / "other"), Product(tmp_path / "web")
    assert not has_worker(web.store)
    with worker(node), worker(other):
        wait_for(lambda: has_worker(web.store))
        assert "another node" in run(web, "worker", "--until-idle", status=1)
        run(web, "jobs", "add", slow_site.url)
        goes_on(slow_site)
        postgres.restart()
        goes_on(slow_site)
        slow_site.hurry.set()
        reaches(web, "done")
    assert slow_site.paths.count("/") == 1
    assert f"Fetched {CHAIN} pages" in run(web, "jobs", "show", 1)


@pytest.mark.parametrize("runner", ["12345", "scrapyd"])
def test_the_job_of_a_silent_node_goes_to_another(node, database, serve, tmp_path, monkeypatch, runner):
    queue.enqueue(node.store, "site", {"start": serve(star(3)).url})
    with scrapyd(tmp_path / "gone", node.environment) as gone:
        pass
    with scrapyd(tmp_path / "there", node.environment) as there:
        node.configure(f'web.jobs.scrapyd = ["{gone}", "{there}"]')
        execute(database, f"UPDATE jobs SET state = 'running', runner = '{runner.replace('scrapyd', gone)}'")
        leader = workers.Dispatcher(node.home)
        leader.step()
        assert queue.find_job(node.store, 1).runner != there
        monkeypatch.setattr(workers, "_LOST_SECONDS", 0)
        wait_for(lambda: leader.step() or queue.find_job(node.store, 1).state == "done")
    assert "Fetched 3 pages" in queue.find_job(node.store, 1).report


def test_a_scrapyd_that_is_no_node_of_the_cluster_refuses_its_jobs(node, serve, tmp_path):
    site = serve(star(2))
    with scrapyd(tmp_path / "stray", node.environment | {"SCAVO_STORE_URL": ""}) as stray:
        node.configure(f'web.jobs.scrapyd = "{stray}"')
        run(node, "jobs", "add", site.url)
        run(node, "worker", "--until-idle")
    assert "Start scrapyd with SCAVO_STORE_URL" in run(node, "jobs", "show", 1)
    assert site.requests == []
