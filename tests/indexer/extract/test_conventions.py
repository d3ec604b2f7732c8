"""Pages as Drupal, Plone and Docusaurus make them, cut down to the elements that matter."""

from datetime import UTC, datetime

import pytest

from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.model.content import unpack_content
from indexer.model.visit import Outcome
from tests.support.product import ORIGIN

OWN = "The bridge closes for repairs."
DRUPAL = """<meta name=Generator content="Drupal 10"><body class=page-node-type-article><main><h1>Bridge</h1>
<article class=node>{byline}<div class=node__content><p>{own}<div class=field--name-field-tags>Roads</div></div>
<section class="field--type-comment"><article class="comment js-comment"><time datetime=2023-08-01></time>
<h3><a href=/comment/1#comment-1>At last</a></h3></article></section></article></main>"""
PLONE = """<body class="portaltype-news-item"><main><article><header>
<span itemscope itemtype=http://schema.org/WebPage style="display: none"><span itemprop=url>/news/bridge</span></span>
<h1>Bridge</h1><section id=section-byline><span class=label-by-author>by <a href=/author/ann>Ann Lee</a></span>
<span class=documentPublished>published Mar 14, 2019</span><span class=documentModified>last modified Aug 01, 2023
</span></section></header><ul class=hiddenStructure><li>2019-03-14T10:00</ul><p>{own}</p>
<section id=section-category>Roads</section><div class=pat-discussion><p>At last<legend>Add comment</legend></div>
</article><aside><a href=/events>Upcoming events</a></aside></main>"""
DOCUSAURUS_POST = """<html class=plugin-blog><meta name=generator content=Docusaurus><script type=application/ld+json>
{{"@type": "BlogPosting", "author": {{"name": "Ann Lee"}}}}</script><main><article><header><h1>Bridge</h1>
<div><time datetime=2019-03-14>March 14, 2019</time> · One min read</div><div>Ann Lee</div></header><p>{own}</p>
<footer><b>Tags:</b><ul><li><a rel=tag href=/tags/roads>Roads</a></ul></footer></article></main>"""


def visit(html, path="/a"):
    return extract(Source(ORIGIN + path, html.encode(), "text/html"))


def drupal(byline):
    return DRUPAL.format(own=OWN, byline=byline)


POSTS = {
    "Drupal's Olivero": drupal(
        "<header><div class=node__meta>By <span class=node__author>Ann Lee</span>, "
        "<time datetime=2019-03-14>14 March, 2019</time></div></header>"
    ),
    "Drupal's Classy": drupal(
        "<footer class=node__meta><div class=node__submitted>Submitted by <span class=username>Ann Lee</span> on "
        "<span>Thu, 03/14/2019 - 13:02</span></div></footer>"
    ),
    "Plone": PLONE.format(own=OWN),
    "Docusaurus": DOCUSAURUS_POST.format(own=OWN),
}


@pytest.mark.parametrize("software", POSTS)
def test_a_post_has_its_date_author_and_kind_and_only_its_own_text(software):
    copy = visit(POSTS[software]).copy
    content = unpack_content(copy.content)
    assert [passage.text for passage in content.passages] == [f"Bridge\n{OWN}"]
    assert (content.facts.kind, content.facts.author) == ("article", "Ann Lee")
    assert datetime.fromtimestamp(copy.date, UTC).date().isoformat() == "2019-03-14"
    assert {"Roads", "Lee"} <= set(content.template.replace(",", " ").split())


@pytest.mark.parametrize("classes", ["portaltype-plone-site template-search", "search search-results wp-x"])
def test_a_page_of_the_sites_own_search_leads_to_its_results_and_is_none(classes):
    wanted = ["/news/bridge", "/?p=7", "/search?tag=roads&start=10", "/search?tag=parks"]
    reruns = ["/search?tag=roads&sort_on=date", "/search_rss?tag=roads"]
    links = "".join(f'<a href="{href}">x</a>' for href in wanted + reruns)
    found = visit(f'<body class="{classes}"><h1>Search results</h1>{links}', "/search?tag=roads")
    assert (found.outcome, found.reason) == (Outcome.NOINDEX, "it shows results of the site's own search")
    assert [link.url.removeprefix(ORIGIN) for link in found.links] == wanted


def test_the_current_version_of_a_manual_comes_before_the_others(scavo):
    def manual(banner, more=""):
        banner = banner and f"<div class=theme-doc-version-banner>This is {banner} documentation.</div>"
        head = "<meta name=generator content=Docusaurus><title>Install</title>"
        return f"{head}<main>{banner}<h1>Install</h1><p>Run the installer.{more}</main>"

    scavo.index(
        {"/v1/": manual("old"), "/next/": manual("unreleased", " Or install a snap."), "/stable/": manual("")}
    )
    assert scavo.ranked("install", fold=0)[0] == scavo.ranked("install")[0] == "/stable/"
    assert [hit.snippet for hit in scavo.search("snap").hits] == ["Run the installer. Or install a snap."]
