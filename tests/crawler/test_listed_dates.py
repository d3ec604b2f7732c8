"""Feeds and sitemaps date the pages that state no date."""

import pytest

from tests.support.loopback import Reply, page, prose, urlset


@pytest.mark.slow
def test_a_pages_date_beats_a_feeds_which_beats_a_sitemaps_which_beats_the_header(scavo, serve):
    site, other = serve(), serve()
    names = ("own", "feed", "sitemap", "header")
    for name in names:
        head = "<meta name=date content=2015-05-05>" if name == "own" else ""
        site.pages[f"/{name}"] = Reply(
            page(name, f"dated {prose(name)}", head=head),
            headers={"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"},
        )
    link = "<link rel=alternate type=application/atom+xml href=/atom>"
    site.pages["/"] = page("Home", prose(0), names, link)
    scavo.index({f"{other.url}cited": page("cited", "dated")})
    stamps = "<updated>2020-01-01T00:00:00Z</updated><published>2016-06-06T09:00:00Z</published>"
    entries = "".join(
        f'<entry><link href="{url}"/>{stamps}</entry>' for url in ("/own", "/feed", f"{other.url}cited")
    )
    site.pages["/atom"] = Reply(f"<feed>{entries}</feed>", headers={"Content-Type": "application/atom+xml"})

    def crawl_with(lastmod):
        site.pages["/sitemap.xml"] = urlset(*((site.url + name, lastmod) for name in names[:3]))
        scavo.crawl(site.url)
        return {hit.title: hit.date for hit in scavo.search("dated").hits}

    dates = {"own": "2015-05-05", "feed": "2016-06-06", "header": "2024-01-01", "cited": None}
    assert crawl_with("2017-07-07") == dates | {"sitemap": "2017-07-07"}
    del site.pages["/atom"]
    assert crawl_with("2018-08-08") == dates | {"sitemap": "2018-08-08"}
