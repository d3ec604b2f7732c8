"""`scavo import-htdig`: what carries over from an htdig.conf, and what is refused."""

import sys
from pathlib import Path

import msgspec
import pytest

from indexer.config.settings import load_settings
from indexer.errors import InputError
from indexer.htdig.importer import translate, write
from tests.support.loopback import Reply, page

CONF = r"""
# Größe: a comment
include: ${config_dir}/base.conf
start_url:  `${config_dir}/starts` \
            http://b.test/docs/index.html
limit_urls_to: ${root} http://b.test/docs/
root: http://a.test/
exclude_urls: /private/ [\.bak$] [(a|b)+]
bad_querystr: print=1
valid_extensions: .html .PDF
max_doc_size: 50000000
max_hop_count: 4  # deep enough
title_factor: 200
text_factor: 0,5
backlink_factor: 0
search_algorithm: exact:1 synonyms:0.3 speling:0.2 regex:1
synonym_dictionary: ${config_dir}/words
bad_word_list: ${config_dir}/starts.none
local_urls: http://a.test/=/var/www/
star_image: star.gif
locale: de_DE
<server: b.test>
authorization: ada:hunter2
server_wait_time: 2
</server>
"""


def imported(scavo, tmp_path, text, encoding="utf-8"):
    (tmp_path / "htdig.conf").write_bytes(text.encode(encoding))
    result = translate(scavo.home, tmp_path / "htdig.conf")
    write(scavo.home, result.files, overwrite=True)
    return load_settings(scavo.home), "\n".join(result.left_out + result.to_do)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("latin-1", "\n")])
def test_attributes_carry_over_or_are_listed(scavo, tmp_path, encoding, newline):
    parsers = f'application/wpd->text/html "{sys.executable} -V" application/pdf /no/parser'
    (tmp_path / "base.conf").write_text(f"max_hop_count: 9\ntimeout: 15\nexternal_parsers: {parsers}")
    (tmp_path / "starts").write_text("http://a.test/\nhttp://a.test/hidden.html\n")
    (tmp_path / "words").write_text("car automobile\n")
    settings, said = imported(scavo, tmp_path, CONF.replace("\n", newline), encoding)

    a, b = settings.site
    assert (a.url, a.crawl.start) == ("http://a.test/", ("http://a.test/", "http://a.test/hidden.html"))
    assert (b.url, b.crawl.include, b.crawl.user, b.crawl.delay) == ("http://b.test/docs/", (), "ada", 2)
    assert (a.crawl.exclude, a.crawl.depth, a.crawl.user) == (("/private/", ".bak$", "?*print=1"), 4, "")
    assert (a.text.only_types, a.text.first_bytes) == (("html", "pdf"), 50_000_000)
    assert (settings.crawl.max_size_mb, settings.crawl.timeout) == (48, 15)
    assert (settings.ranking.weights["body"], settings.ranking.backlinks) == (0.5, 0)
    assert (settings.fuzzy.synonyms, settings.fuzzy.spelling, settings.fuzzy.endings) == (0.3, 0.2, 0)
    assert settings.reading.local_urls == {"http://a.test/": "/var/www"}
    (converter,) = settings.reading.converters
    assert (converter.command[1:4], converter.output) == (("-V", "{file}", "{type}"), "html")
    assert scavo.home.synonyms_file.read_text() == "car automobile\n"
    for left_out in (
        "[(a|b)+]",
        "regex",
        "/no/parser",
        "starts.none",
        "star_image",
        "locale",
        b.crawl.password_env,
    ):
        assert left_out in said
    assert "hunter2" not in said + msgspec.json.encode(settings).decode()


def test_limits_that_are_no_folder_become_patterns(scavo, tmp_path):
    settings, _ = imported(
        scavo, tmp_path, "start_url: a.test/x/\nlimit_urls_to: http://a.test/x/ /y/ http://c.test/"
    )
    assert [(site.url, site.crawl.include) for site in settings.site] == [
        ("http://a.test/", ("^http://a.test/x/", "/y/"))
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("timeout: 3", "no start_url"),
        ("include: htdig.conf", "includes itself"),
        ("include: absent.conf", "Cannot read"),
        ("start_url: $a\na: ${start_url}", "defined by itself"),
        ("start_url: http://a.test/\nmax_hop_count: many", "max_hop_count must be a number"),
        ("start_url: http://a.test/\nmax_doc_size: 200,000", "thousands or decimals"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(scavo, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        imported(scavo, tmp_path, text)
    assert not scavo.home.path.exists()


def test_nothing_is_overwritten_unasked(scavo, tmp_path):
    (conf := tmp_path / "htdig.conf").write_text("start_url: http://a.test/")
    scavo.configure("# mine")
    assert "--force" in scavo.scavo("import-htdig", conf, status=1).stderr
    assert "http://a.test/" in scavo.scavo("import-htdig", conf, "--print").stdout
    assert [file.read_text() for file in scavo.home.path.iterdir()] == ["# mine"]


def test_an_imported_file_crawls_within_its_limits_and_from_local_files(scavo, serve, tmp_path):
    links = ["a.html", "b.html", "link.html", "cgi-bin/x", "c.map", "../out.html", "denied.html"]
    site = serve({f"/docs/{name}": page(name, "served") for name in links})
    site.pages |= {
        "/docs/": page("Home", links=links),
        "/robots.txt": Reply("User-agent: *\nDisallow: /docs/denied"),
    }
    (root := tmp_path / "www").mkdir()
    for name in ("a.html", "unlinked.html", "denied.html", "../secret.html"):
        (root / name).write_text(page(name, "local"))
    (root / "link.html").symlink_to(tmp_path / "secret.html")
    stock = Path("/etc/htdig/htdig.conf")
    (conf := tmp_path / "htdig.conf").write_text(
        (f"include: {stock}" if stock.exists() else "bad_extensions: .map")
        + f"\nstart_url: {site.url}docs/\nlocal_urls: {site.url}docs/={root}/"
    )
    scavo.scavo("import-htdig", conf)
    assert [table.crawl.start for table in load_settings(scavo.home).site] == [(f"{site.url}docs/",)]
    scavo.scavo("crawl")
    assert scavo.found("local") == {"/docs/a.html"}
    assert scavo.found("served") == {"/docs/b.html", "/docs/link.html"}


def test_a_word_list_that_would_break_a_start_leaves_all_files_as_they_were(scavo, tmp_path):
    scavo.configure("# ours\n")
    (tmp_path / "words").write_text("car automobile\n" + " ".join(f"word{n}" for n in range(201)))
    with pytest.raises(InputError, match=r"more than 200 entries \(at line 2\)"):
        imported(scavo, tmp_path, "start_url: http://a.test/\nsynonym_dictionary: ${config_dir}/words")
    assert scavo.home.settings_file.read_text() == "# ours\n"
    assert not scavo.home.synonyms_file.exists()
