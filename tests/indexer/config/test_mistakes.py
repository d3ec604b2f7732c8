"""A file that would break a start is refused; one that was broken by hand is named with its line."""

import pytest

from tests.support.commands import run
from tests.support.loopback import page
from tests.support.product import ORIGIN

TOO_LONG = ", ".join(f"word{n}" for n in range(201))
SITE = f'[[site]]\nurl = "{ORIGIN}/"\n'


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("[crawl]\nparallel = \n", 2, "Invalid value"),
        ("[web]\ntitle = “Ours”\n", 2, "curly quotes or a no-break space"),
        ("[web]\ntitle\xa0= 'Ours'\n", 2, "curly quotes or a no-break space"),
        ("[crawl]\nallow_networks = [\n", 2, "the end of the file"),
        ("[crawl]\n\nparalel = 2\n", 3, "Did you mean `parallel`?"),
        ("[crawl]\ntimeout = 5\nexclude = []\n", 3, "only as `site.crawl.exclude`"),
        ("# a\n[crawl]\ntimeout = 5\nparallel = 'two'\n", 4, "`crawl.parallel` must be a whole number"),
        ("[crawl]\ntimeout = 5\nallow_networks = ['lan']\n", 3, "'lan'"),
        (f"{SITE}{SITE}crawl.depth = -1\n", 5, "site[1].crawl.depth"),
        (f"{SITE}crawl.delay = 1\ncrawl.user = 'ada'\n", 4, "go together"),
        (f"{SITE}\n[[site]]\ncrawl.depth = 1\n", 4, "missing required field `url`"),
        (f"{SITE}[site.text.fields.who]\npattern = '('\n", 4, "not a regular expression"),
        ("[ranking.weights]\nbody = 1\ntitel = 2\n", 3, "titel"),
        ("[ranking.weights]\nbody = 1\ntitle = -2\n", 3, "must be a number of 0 or more"),
        ("[ranking]\nsaturation = 0\n", 2, "`ranking.saturation` must be a number above 0 ("),
        ("[facets]\nauthor = true\nlevel = ''\n", 3, "needs a CSS selector"),
        ("[facets]\ntype = true\n", 2, "is built in"),
        ("[facets]\ntitle = 'h1'\n", 2, "has a meaning already"),
        ("[collections.library]\nlabel = 'Books'\n", 1, "needs `under`, `kind`, `type` or `fields`"),
        ("[collections.staff]\nkind = ['people']\n", 2, "kind must be one of"),
        ("[collections.news]\nsort = 'field.'\n", 2, "must be title, date, upcoming"),
        ("[collections.news]\nfields.level = ['']\n", 2, "none may be empty"),
        ("[collections.news]\nsort = 'score'\n", 2, "must be title, date, upcoming"),
        ("[ranking.boosts]\n'a.test' = 2\n'b.test' = 0\n", 3, "must be a number of 0.01 or more"),
        ("[ranking.boosts]\n'a.test' = 2\n'/news/' = 2\n", 3, "not a web address"),
        ("[[pin]]\nquery = 'a'\nurls = ['a.test']\nmatch = 'any'\n", 4, "cannot be 'any'"),
        ("[[pin]]\nquery = 'a'\nurls = ['a.test']\nuntil = 'May'\n", 4, "must be a day such as"),
        ("[[reading.folders]]\npath = 'a'\nurl = 'https://a.test/?b'\n", 3, "has a query"),
        ("[[reading.folders]]\npath = '~nobody-at-all/a'\n", 1, "unknown user"),
    ],
)
def test_a_mistake_in_the_settings_is_named_with_its_line(scavo, text, line, cause):
    scavo.configure(text)
    said = run(scavo, "settings", status=1)
    assert f"{scavo.home.settings_file}: " in said
    assert f"at line {line}" in said
    assert cause in said


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("scavo.toml", "[web]\r\n\r\ntitle = 'Café'".encode("latin-1")),
        ("synonyms.txt", f"# ours\r\na, b\r\n{TOO_LONG}".encode()),
        ("synonyms.txt", "a, b\nc, d\ncafé, bar".encode("latin-1")),
        ("directory.json", b'{\n"root": {\n"name" "x"}\n}'),
    ],
)
@pytest.mark.parametrize("command", ["settings", "crawls"])
def test_every_file_is_named_with_its_line_by_any_command(scavo, name, content, command):
    scavo.home.create()
    (scavo.home.path / name).write_bytes(content)
    said = run(scavo, command, status=int(command == "settings" or name == "scavo.toml"))
    assert said.count(name) == 1
    assert "(at line 3)" in said


@pytest.mark.parametrize(("line", "cause"), [(TOO_LONG, "more than 200"), ("fees =>", "needs two entries")])
def test_synonyms_that_cannot_work_do_not_replace_the_good_ones(scavo, tmp_path, line, cause):
    scavo.home.create()
    scavo.home.synonyms_file.write_text("fee, cost\n")
    (file := tmp_path / "new.txt").write_text(f"\na, b\n{line}\n")
    said = run(scavo, "words", "synonyms", file, status=2)
    assert cause in said
    assert "(at line 3)" in said
    assert scavo.home.synonyms_file.read_text() == "fee, cost\n"


def test_synonyms_from_a_spreadsheet_may_have_empty_rows(scavo, tmp_path):
    (file := tmp_path / "new.csv").write_text("fee;cost;\r\n;;\r\ncar;auto;motor\r\n", "utf-8-sig")
    run(scavo, "words", "synonyms", file)
    assert "Entries with synonyms: 5" in run(scavo, "settings")


def test_a_broken_word_list_holds_up_no_other_change_in_a_running_server(scavo):
    scavo.index({"/fees": page("Fees", "fees"), "/law": page("Law", "law")})
    scavo.home.synonyms_file.write_text("cost, fees\n")
    assert scavo.found("cost") == {"/fees"}
    scavo.home.synonyms_file.write_text(TOO_LONG)
    assert "Needs mending: synonyms.txt" in run(scavo, "pin", "cost", f"{ORIGIN}/law")
    assert scavo.ranked("cost") == ["/law", "/fees"]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f"{SITE}crawl.exclude = ['\\.pdf$']\n", 3, "regular expression"),
        (f"{SITE}crawl.exclude = ['^/private/']\n", 3, "after ^ must come http"),
        (f"{SITE}crawl.exclude_extensions = ['pdf, doc']\n", 3, "not one extension"),
        (f"{SITE}crawl.drop_parameters = ['sort=']\n", 3, "not one parameter"),
        (f"[[site]]\nurl = '{ORIGIN}/hr/*'\ncrawl.public = false\n", 2, "`*` has no meaning"),
        ("[[site]]\nurl = 'file:///srv/'\ncrawl.include = ['a']\n", 3, "is for a web site"),
        ("[[web.access]]\nusers = ['ada']\n", 1, "without `web.trusted_proxies`"),
        ("[[pin]]\nquery = 'A'\nurls = []\n", 1, "has no address"),
    ],
)
def test_a_setting_that_does_nothing_is_named_but_stops_no_search(scavo, text, line, cause):
    scavo.configure(text)
    said = run(scavo, "settings", status=1)
    assert cause in said
    assert f"(at line {line})" in said
    run(scavo, "search", "fees")


def test_nothing_is_read_while_a_sites_rule_does_nothing(scavo, tmp_path):
    scavo.configure(f"{SITE}crawl.exclude = ['^/private/']\n")
    for command in (("folder", tmp_path), ("crawl", "http://127.0.0.1:1/"), ("refresh",), ("up", tmp_path)):
        assert "^/private/" in scavo.scavo(*command, status=1).stderr
    assert not scavo.home.store_file.exists()


def test_no_job_crawls_while_a_sites_rule_does_nothing(scavo, serve):
    site = serve({"/": "Fees"})
    scavo.configure(f"[[site]]\nurl = '{site.url}hr/*'\ncrawl.public = false\n")
    assert "`*` has no meaning here" in scavo.crawl(site.url, status=1, _job="a-tag")
    assert site.requests == []
