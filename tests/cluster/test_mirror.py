"""The operator's files, shared between data folders through PostgreSQL."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer.admin import directory, tuning
from indexer.cluster import mirror, shared_files
from indexer.cluster import sync as reconciling
from indexer.config.directory import load_directory
from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.errors import InputError, UnavailableError
from indexer.store import files
from indexer.store.database import Store
from tests.support.commands import run
from tests.support.postgres import PASSWORD, execute
from tests.support.product import Product


@pytest.fixture
def homes(tmp_path, database, monkeypatch):
    monkeypatch.setenv("SCAVO_STORE_URL", database)
    monkeypatch.setattr(reconciling, "_DEBOUNCE_SECONDS", 0)
    return [Home(tmp_path / name) for name in "abc"]


def put(home, name, text):
    (home.path / name).parent.mkdir(parents=True, exist_ok=True)
    (home.path / name).write_text(text)


def sync(*homes):
    for home in homes:
        mirror.sync(home)


def contents(home):
    return {name: (home.path / name).read_text() for name in shared_files.signatures(home)}


def test_files_written_or_deleted_by_hand_reach_every_node(homes):
    a, b, c = homes
    files = {
        "scavo.toml": '# ours\n[web]\ntitle = "A"\n',
        "static/fonts/x.css": "b{}",
        "synonyms.txt": "a, b",
    }
    for name, text in (files | {"static/.x.swp": "", "notes.txt": "mine"}).items():
        put(a, name, text)
    sync(a, b)
    assert contents(b) == files
    assert not (b.path / "notes.txt").exists()
    b.synonyms_file.unlink()
    sync(b, a, c)
    assert contents(a).keys() == contents(c).keys() == {"scavo.toml", "static/fonts/x.css"}


def test_settings_with_rules_that_one_node_has_lost_come_back_from_the_store(homes):
    a, b, _ = homes
    rules = '[[site]]\nurl = "https://example.org/hr/"\ncrawl.public = false\n'
    put(a, "scavo.toml", rules)
    sync(a, b)
    run(Product(a.path), "exclude")  # any command takes up the rules
    a.settings_file.unlink()
    sync(a, b)
    assert contents(a) == contents(b) == {"scavo.toml": rules}


def test_a_folder_can_be_thrown_away(homes):
    a, b, _ = homes
    put(a, "synonyms.txt", "a, b")
    sync(a, b)
    shutil.rmtree(a.path)
    sync(a, b)
    assert contents(a) == contents(b) == {"synonyms.txt": "a, b"}


def test_a_new_store_deletes_nothing(homes, postgres, monkeypatch):
    a, b, _ = homes
    put(a, "synonyms.txt", "a, b")
    sync(a, b)
    monkeypatch.setenv("SCAVO_STORE_URL", postgres.new_database())
    sync(a, b)
    assert contents(a) == contents(b) == {"synonyms.txt": "a, b"}


def test_the_servers_urls_stay_each_nodes_own(homes, database, monkeypatch):
    monkeypatch.delenv("SCAVO_STORE_URL")
    a, b, _ = homes
    put(a, "scavo.toml", f'[store]\nurl = "{database}"\n\n[web]\ntitle = "A"\n')
    put(b, "scavo.toml", f'\ufeffstore.url = "{database}?application_name=b"\r\n')
    sync(a, b)
    tuning.set_pin(b, "fees", ["example.org/fees"])
    sync(a)
    for home, url in ((a, database), (b, f"{database}?application_name=b")):
        settings = load_settings(home)
        assert (settings.store.url, settings.web.title, len(settings.pin)) == (url, "A", 1)
        assert not mirror.conflicts(home)
    assert PASSWORD not in str(execute(database, "SELECT content FROM files"))


def test_an_edit_that_was_overtaken_is_kept_and_named(homes, caplog):
    a, b, _ = homes
    sync(a, b)
    put(b, "synonyms.txt", "by hand")
    tuning.set_word_list(a, "synonyms", "in the admin")
    sync(b)
    assert b.synonyms_file.read_text() == "in the admin\n"
    [kept] = mirror.conflicts(b)
    assert (b.path / kept).read_text() == "by hand"
    assert kept in caplog.text


def test_a_mistake_stays_on_its_node_and_undoes_no_later_edit_when_mended(homes, caplog):
    a, b, _ = homes
    put(a, "scavo.toml", '[web]\ntitle = "A"\n')
    sync(a, b)
    put(b, "scavo.toml", "[web")
    sync(b, b, a)
    assert caplog.text.count("is not shared") == 1
    tuning.set_pin(a, "fees", ["example.org/fees"])
    sync(b)
    put(b, "scavo.toml", '[web]\ntitle = "B"\n')
    sync(b, a)
    assert contents(a) == contents(b)
    assert load_settings(b).pin
    assert len(mirror.conflicts(b)) == 1


def test_edits_made_at_once_on_several_nodes_all_stand(homes):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda n: directory.add_category(homes[n % 3], 0, f"c{n}"), range(12)))
    with pytest.raises(InputError):
        directory.add_category(homes[0], 0, "c1")
    sync(*homes)
    assert [len(load_directory(home).root.categories) for home in homes] == [12] * 3
    assert not any(map(mirror.conflicts, homes))


def test_nodes_end_alike_and_no_last_edit_is_lost(homes):
    chance, last = random.Random(7), {}
    for step in range(120):
        home, name = chance.choice(homes), chance.choice(["synonyms.txt", "static/a", "templates/b"])
        if (draw := chance.random()) < 0.4:
            put(home, name, last.setdefault(home, {}).setdefault(name, f"edit {step}"))
        elif draw < 0.5:
            (home.path / name).unlink(missing_ok=True)
            last.get(home, {}).pop(name, None)
        else:
            sync(home)
            kept = {(home.path / path).read_text() for path in mirror.conflicts(home)}
            assert set(last.pop(home, {}).values()) <= kept | set(contents(home).values())
    sync(*homes, *homes)
    assert contents(homes[0]) == contents(homes[1]) == contents(homes[2])


def test_the_store_cannot_name_other_files_of_a_node(homes, database):
    a = homes[0]
    sync(a)
    execute(database, "INSERT INTO files VALUES ('static/../../out', 'x', 'x'), ('index/x', 'x', 'x')")
    sync(a)
    assert not (a.path.parent / "out").exists()
    assert not a.index_path.exists()


def test_commands_start_from_the_clusters_files(homes, postgres):
    a, b, c = homes
    tuning.set_word_list(a, "synonyms", "fees, tuition")
    assert run(Product(b.path), "words", "synonyms") == "fees, tuition\n"
    with postgres.stopped():
        assert "fees, tuition" in run(Product(b.path), "words", "synonyms")
        assert PASSWORD not in run(Product(c.path), "words", "synonyms", status=1)
        assert "Usage" in run(Product(c.path), "words", "--help")
        with pytest.raises(UnavailableError):
            tuning.set_word_list(a, "synonyms", "")
    assert a.synonyms_file.exists()


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("synonyms.txt", "a, b", ", ".join(f"w{n}" for n in range(201))),
        ("scavo.toml", "[crawl]\nparallel = 2\n", "[crawl]\nfrom_a_later_version = 2\n"),
    ],
    ids=["synonyms", "settings"],
)
def test_a_file_of_the_store_with_a_mistake_does_not_replace_a_nodes_good_one(homes, caplog, name, good, bad):
    a, b, _ = homes
    put(a, name, good)
    sync(a, b)
    with Store(a) as store, store.writing() as connection:
        files.save(connection, name, "other", bad.encode())
    sync(a, b)
    assert contents(b) == {name: good}
    assert f"keeps its own {name}" in caplog.text
    put(a, name, f"# mended\n{good}")
    sync(a, b)
    assert contents(b) == {name: f"# mended\n{good}"}
