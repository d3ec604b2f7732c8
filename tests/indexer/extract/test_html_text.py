"""Which parts of a web page are its own text: not its comments, controls or icons; but shadow DOM and fallbacks."""

import time

import pytest

from indexer.extract.extractor import extract
from indexer.extract.scripts import RENDERED_TYPE
from indexer.extract.source import Source
from indexer.model.content import unpack_content
from tests.support.loopback import page
from tests.support.product import ORIGIN

OWN = "Cut the shoots back."
XHTML = "application/xhtml+xml"


def read(body, content_type="text/html", path="/a"):
    visit = extract(Source(ORIGIN + path, body.encode() if isinstance(body, str) else body, content_type))
    content = unpack_content(visit.copy.content)
    return " ".join(" ".join(passage.text for passage in content.passages).split()), content, visit


@pytest.mark.parametrize(
    ("clutter", "word"),
    [
        ("<div class=wp-block-comments><h3>Leave a Reply</h3></div>", "Reply"),
        ("<section id=comments><h2>Comments</h2><p>Lovely</section>", "Lovely"),
        ("<ol class=commentlist><li>Lovely</ol>", "Lovely"),
        ("<div itemprop=comment itemscope>Lovely</div>", "Lovely"),
        ("<a class=mw-jump-link href=#head>Jump to navigation</a>", "Jump"),
        ("<a href=#text>Skip to main content</a>", "Skip"),
        ("<a href=#text>Zum Inhalt springen</a>", "Inhalt"),
        ("<span class=mw-editsection>[<a href=/e>edit</a>]</span>", "edit"),
        ("<span>[<a href='/w?title=A&action=edit'>edit</a>]</span>", "edit"),
        ("<a href=https://git.test/o/r/edit/main/a.md>Edit this page on GitHub</a>", "Edit"),
        ("<div class='printfooter mw-x'>Retrieved from here</div>", "Retrieved"),
        ("<div class=comment><b>Ann</b><div class=comment-body>Lovely</div></div>", "Ann"),
        ("<span itemscope hidden><span itemprop=image>logo.svg</span></span>", "logo"),
    ],
)
def test_clutter_is_set_apart_from_the_text(clutter, word):
    text, content, _ = read(page("A", f"<main><p>{OWN}</p>{clutter}</main>"))
    assert text == OWN
    assert word in content.template


def test_thousands_of_edit_links_in_one_span_take_no_longer_than_in_a_paragraph():
    links = "[<a href='/w?action=edit'>edit</a>]" * 10_000

    def seconds(tag):
        started = time.process_time()
        assert "edit" not in read(page("A", f"<main><p>{OWN}</p><{tag}>{links}</{tag}></main>"))[0]
        return time.process_time() - started

    assert seconds("span") < 3 * seconds("p") + 0.2


@pytest.mark.parametrize(
    "own",
    [
        "<section id=syntax><section id=comments><h2>Comments</h2><p>hash</section></section>",
        "<h2 id=comments>hash</h2>",
        "<pre><span class=comment>hash</span></pre>",
        "<div id=comments><h1>Public comments</h1><p>hash</div>",
        "<p>See <a href=/commands/edit.html>edit</a> hash",
        "<p><a href='/w?title=Hash&action=edit&redlink=1'>hash</a>",
        "<p><span aria-hidden=true>hash</span>",
        "<aside>hash</aside>",
        "<article><h1>A</h1><aside>hash</aside></article>",
        "<article><blockquote>Said <footer>hash</footer></blockquote></article>",
        "<article><footer><ol><li>hash</ol></footer></article>",
        "<div itemscope><div itemscope itemprop=acceptedAnswer style='display: none'>hash</div></div>",
        "<p><a href=#loops>Jump to hash labels</a>",
    ],
)
def test_text_that_only_looks_like_clutter_stays(own):
    assert "hash" in read(page("A", f"<main><p>{OWN}</p>{own}</main>"))[0]


def test_comments_are_the_text_of_a_page_that_has_no_other():
    assert "Lovely" in read(page("A", "<h1>Guest book</h1><ol class=comment-list><li>Lovely</ol>"))[0]


def test_a_comment_finds_its_post_and_is_not_its_snippet(scavo):
    post = "<main><p>Post {0}.</p><div class=comments-area><p>remark{0}<h3>Leave a Reply</h3></div></main>"
    scavo.index({f"/{n}": page(f"P{n}", post.format(n)) for n in range(6)})
    assert [hit.snippet for hit in scavo.search("remark3").hits] == ["Post 3."]


def test_the_operator_can_keep_comments(scavo):
    scavo.configure(f'[[site]]\nurl = "{ORIGIN}"\ntext.keep = "article, .comment-list"')
    scavo.index({"/": page("A", f"<article>{OWN}</article><ol class=comment-list><li>Lovely</ol>")})
    assert "Lovely" in scavo.search("lovely").hits[0].snippet


@pytest.mark.parametrize(
    "icon",
    [
        "<i class=material-icons aria-hidden=true>event</i>",
        "<span class=material-symbols-outlined>home</span>",
        "<mat-icon>home</mat-icon>",
        "<span aria-hidden=true>open_in_new</span>",
    ],
)
def test_an_icons_name_is_no_text(icon):
    text, _, visit = read(page("A", f"<p>{icon}Ask{icon}the <a href=/b>concierge{icon}</a>."))
    assert text == "Ask the concierge."
    assert [link.text for link in visit.links] == ["concierge"]


@pytest.mark.parametrize(
    "body",
    [
        "<x-card><h2>one</h2>two</x-card>",
        "<a href=/b><span><div><p>one</p>two</div></span></a>",
        "<font><p>one</p></font>two",
        "<time>one</time><time>two</time>",
    ],
)
def test_blocks_within_a_line_do_not_run_together(body):
    assert read(page("A", body))[0] == "one two"


def test_declarative_shadow_dom_is_read_as_it_is_shown():
    inner = "<x-b><template shadowrootmode=closed><a href=/b>four</a></template></x-b>"
    shadow = f"<p>one <slot name=a>unused</slot> <slot></slot> {inner} <slot name=b>five</slot></p>"
    body = f"<x-a><template shadowrootmode=open>{shadow}</template>three<b slot=a>two</b></x-a>"
    text, _, visit = read(page("A", f"{body}<template>inert</template>"))
    assert text == "one two three four five"
    assert [link.url for link in visit.links] == [f"{ORIGIN}/b"]


@pytest.mark.parametrize(
    "shell", ["<div id=app></div>", "<main><div id=app></div></main>", "<main><div role=main> </div></main>"]
)
def test_content_in_noscript_is_text_and_a_plea_for_javascript_is_not(shell):
    plea = "<noscript><h1>Sorry</h1>You need to enable JavaScript to run this app.</noscript>"
    thread = "Feed the starter with wholemeal rye for three days."
    assert (
        read(page("A", f"{shell}{plea}<noscript><header>Forum</header><p>{thread}</noscript>"))[0] == thread
    )


@pytest.mark.parametrize("fault", ["", "<br>"])
@pytest.mark.parametrize(("content_type", "path"), [(XHTML, "/a"), ("", "/a.xhtml")])
def test_xhtml_is_read_as_xml_even_if_it_has_a_fault(content_type, path, fault):
    body = (
        '<?xml version="1.0" encoding="ISO-8859-7"?><html xmlns="http://www.w3.org/1999/xhtml"><head>'
        '<script src="a.js"/><title>R&amp;D</title></head>'
        f"<body><textarea/><p>αβ&nbsp;&eacute; <![CDATA[a <b> &nbsp;]]></p>{fault}</body></html>"
    )
    text, content, _ = read(body.encode("iso-8859-7"), content_type, path)
    assert (content.title, text) == ("R&D", "αβ é a <b> &nbsp;")


def test_an_empty_xhtml_element_holds_nothing():
    assert (
        read(f'<html xmlns="http://www.w3.org/1999/xhtml"><body><nav/><p>{OWN}</p></body></html>', XHTML)[0]
        == OWN
    )


@pytest.mark.parametrize(
    "inner",
    [
        "<div>one</div><div>two</div>",
        "<span><h3>one</h3><p>two</p></span>",
        "<x-card><div>one</div>two</x-card>",
        "<ul><li>one<li>two</ul>",
    ],
)
def test_blocks_within_a_link_do_not_run_together(inner):
    body = f"<p>{OWN}</p><nav><a href=/b>{inner}</a></nav><a href=#/c>{inner}</a>"
    _, content, visit = read(page("A", body), RENDERED_TYPE)
    assert [link.text for link in visit.links] == ["one two", "one two"]
    assert content.template.split() == ["one", "two"]


def test_a_route_in_a_hidden_part_is_not_followed():
    body = "<a href=#/a>A</a><!--htdig_noindex--><a href=#/b>B</a><!--/htdig_noindex-->"
    assert [link.text for link in read(page("A", body), RENDERED_TYPE)[2].links] == ["A"]
