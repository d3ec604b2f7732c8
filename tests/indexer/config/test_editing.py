"""Scavo's own edits leave scavo.toml valid, open to the manual's snippets, and with its comments."""

import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.admin.checks import set_check
from indexer.admin.query_log import set_counting
from indexer.admin.tuning import set_pin, set_weights
from indexer.config.home import Home
from indexer.config.settings import load_settings, parse_settings
from tests.support.commands import run

URL = "https://example.org/fees"
PIN = f'[[pin]]\nquery = "fees"\nurls = ["{URL}"]\n'
CHECK = f'[[mail.check]]\nquery = "fees"\nurl = "{URL}"\n'
MAIL = '[mail]\nhost = "mail.example.org"\nsender = "scavo@example.org"\n'


@pytest.mark.parametrize(
    ("table", "command"), [(PIN, ("pin", "fees", "--remove")), (CHECK, ("checks", "remove", "fees", URL))]
)
def test_the_last_pin_or_check_leaves_nothing_that_stands_in_the_way_of_another(scavo, table, command):
    scavo.configure(table)
    run(scavo, *command)
    assert scavo.home.settings_file.read_text() == ""


@pytest.mark.parametrize("between", ["", "[web]\ntitle = 'Ours'\n"])
def test_a_check_is_removed_although_the_mail_table_follows_it(scavo, between):
    scavo.configure(f"# Checks\n{CHECK}\n{between}# Our relay\n{MAIL}")
    run(scavo, "checks", "remove", "fees", URL)
    assert scavo.home.settings_file.read_text() == f"# Checks\n\n{between}# Our relay\n{MAIL}"


def test_a_mail_table_can_be_added_after_scavo_has_added_a_check(scavo):
    run(scavo, "checks", "add", "fees", URL)
    scavo.configure(scavo.home.settings_file.read_text() + MAIL + CHECK)
    assert len(scavo.settings.mail.check) == 2


@pytest.mark.parametrize("left", ["pin = []\n", "[mail]\ncheck = []\n", "mail.check = []\n"])
def test_an_empty_list_of_an_older_scavo_is_named_when_it_is_in_the_way(scavo, left):
    scavo.configure(left + PIN + CHECK)
    assert f"Delete `{left.splitlines()[-1]}` (at line" in run(scavo, "settings", status=1)


_TOPS = (
    "",
    "# top\npin = []  # none yet\n",
    f'pin = [\n  # inline\n  {{query = "fees", urls = ["{URL}"]}},  # first\n]\n',
    f'mail = {{check = [{{query = "fees", url = "{URL}"}}]}}  # inline\n',
    "ranking.weights.title = 3  # dotted\nweb.log_queries = true\n",
    "ranking = {weights = {title = 3}}\nweb = {}\n",
)
_TABLES = (
    f"# pinned\n{PIN}",
    f"  [[ pin ]]  # spaced\n  'query' = '''exam [#1]'''\n  urls = [\n    # why\n    '{URL}',\n  ]\n",
    f"# checked\n{CHECK}top = 2 # two\n",
    f"# relay\n{MAIL}",
    '[[mail.owner]]\nurl = "https://example.org/"\naddress = "ada@example.org"\n',
    "[ranking.weights] # weights\ntitle = 7\n# body = 2\n",
    "[ranking]\ndate = 0.1\n",
    '[web]\ntitle = """\n[[pin]]\nan \\" odd = title"""\n',
    '[[site]]\nurl = "https://example.org/"\ntext.fields = {}\n[site.crawl]\nexclude = ["/a/"]  # kept\n',
)
_QUERIES = st.sampled_from(["fees", "exam 1", 'say "é" \\ 😀 \x7f'])
_EDITS = st.one_of(
    st.tuples(st.sampled_from(["pin", "check"]), _QUERIES),
    st.tuples(st.sampled_from(["title", "date"]), st.sampled_from(["", "5", "1e-9"])),
    st.tuples(st.just("counting"), st.booleans()),
)


def _is_toml(text):
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


_FILES = st.builds(
    lambda top, tables, end: (top + "".join(tables)).removesuffix("\n") + end,
    st.sampled_from(_TOPS),
    st.lists(st.sampled_from(_TABLES), unique=True, max_size=6),
    st.sampled_from(["", "\n", "\n# end"]),
).filter(_is_toml)


def _edit(home, kind, value):
    """Makes an edit, and checks that it took effect. A pin or check that is there is removed."""
    before = load_settings(home)
    if kind == "pin":
        had = any(pin.query.split()[0] == value.split()[0] for pin in before.pin)
        set_pin(home, value, [] if had else [URL])
        assert len(load_settings(home).pin) == len(before.pin) + (-1 if had else 1)
    elif kind == "check":
        had = any(check.query == value for check in before.mail.check)
        set_check(home, value, URL, None if had else 3)
        assert any(check.query == value for check in load_settings(home).mail.check) != had
    elif kind == "counting":
        set_counting(home, value)
        assert load_settings(home).web.log_queries == value
    else:
        set_weights(home, {kind: value})
        ranking = load_settings(home).ranking
        assert not value or float(value) == (ranking.date if kind == "date" else ranking.weights["title"])
    assert load_settings(home).site == before.site


@settings(max_examples=150)
@given(_FILES, st.lists(_EDITS, min_size=1, max_size=4))
def test_any_edits_of_any_layout_take_effect_and_keep_every_comment(tmp_path_factory, text, edits):
    home = Home(tmp_path_factory.mktemp("edits"))
    home.settings_file.write_text(text)
    for edit in edits:
        _edit(home, *edit)
    edited = home.settings_file.read_text()
    assert sorted(re.findall("# .*", edited)) == sorted(re.findall("# .*", text))
    if not re.search(r"(?m)^(pin = \[\n|mail = )", edited):  # the operator's own inline tables
        parse_settings(home, edited + PIN + CHECK)
