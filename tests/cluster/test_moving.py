"""`scavo move`, and backups of what was moved."""

from zipfile import ZipFile

import pytest

from indexer.admin import crawls
from indexer.cluster import move
from indexer.config.settings import load_settings
from indexer.errors import ScavoError
from indexer.indexing import update
from indexer.jobs import schedules
from indexer.store.database import Store
from tests.support.loopback import page, star
from tests.support.pdfs import scanned_pdf
from tests.support.postgres import PASSWORD, execute
from tests.support.product import Product, wait_for


@pytest.fixture
def site(scavo, serve):
    """Crawled into an embedded installation."""
    served = serve(star(12), validates=True)
    scavo.configure('# ours\n[web]\ntitle = "Campus"\n')
    scavo.crawl(served.url)
    with Store(scavo.home) as store:
        schedules.set_schedule(store, served.url, "week")
    served.requests.clear()
    return served


def old_files(scavo):
    return {path: path.read_bytes() for path in [scavo.home.store_file, *scavo.home.index_path.iterdir()]}


def test_both_move_with_no_crawl_and_everything_carries_on(scavo, site, database, index_url, tmp_path):
    before, everything = old_files(scavo), scavo.everything()
    said = scavo.scavo("move", "--store", database, "--index", index_url).stdout
    assert ("Searchable pages: 12" in said, PASSWORD in said, site.requests) == (True, False, [])
    assert scavo.home.settings_file.stat().st_mode & 0o077 == 0
    assert "moved already" in scavo.scavo("move", "--store", database, status=2).stderr

    other = Product(tmp_path / "other")
    other.environment |= {"SCAVO_STORE_URL": database, "SCAVO_INDEX_URL": index_url}
    assert "every week" in other.scavo("schedule").stdout
    assert load_settings(other.home).web.title == "Campus"
    backup = scavo.scavo("backup", tmp_path / "backup.zip")
    site.pages["/p1"] = page("Page 1", "edited " + site.pages["/p1"])
    assert "1 changed, 11 unchanged" in other.crawl(site.url)
    moved = Product(scavo.home.path)
    assert (moved.everything(), moved.found("edited")) == (everything, {"/p1"})
    assert [crawl.id for crawl in crawls.crawls(scavo.store)] == [2, 1]
    assert len(scavo.scavo("export").stdout.splitlines()) == 12

    with ZipFile(backup.args[-1]) as archive:
        assert archive.read("scavo.toml") == b'# ours\n[web]\ntitle = "Campus"\n'
    assert "Restored 12" in scavo.scavo("restore", backup.args[-1]).stdout
    assert "Searchable pages: 12" in scavo.scavo("compact").stdout
    wait_for(lambda: not moved.found("edited"))
    assert load_settings(scavo.home).store.url == database
    assert old_files(scavo) == before


def test_they_move_one_at_a_time(scavo, site, database, index_url):
    with Store(scavo.home) as opened_before:
        scavo.scavo("move", "--store", database)
        with pytest.raises(ScavoError, match="just been moved"), opened_before.writing():
            pass
    assert len(Product(scavo.home.path).everything()) == 12
    scavo.scavo("move", "--index", index_url)
    assert load_settings(scavo.home).index.url == index_url
    assert len(Product(scavo.home.path).everything()) == 12


def test_a_move_that_fails_changes_nothing_and_can_be_repeated(scavo, site, database, index_url, monkeypatch):
    targets, settings = {"store": database, "index": index_url}, scavo.home.settings_file.read_text()

    def fail(store, settings):
        rebuild(store, settings)
        raise ScavoError("The power went.")

    rebuild = update.rebuild
    with monkeypatch.context() as patch, pytest.raises(ScavoError, match="power"):  # noqa: PT012
        patch.setattr(update, "rebuild", fail)
        move.move(scavo.home, targets)
    assert scavo.home.settings_file.read_text() == settings
    scavo.scavo("remove", f"{site.url}p1")
    assert move.move(scavo.home, targets).searchable == 11


def test_a_target_that_is_in_use_is_refused(scavo, site, database, index_url, tmp_path):
    other = Product(tmp_path / "other")
    other.index({"/": page("Theirs")})
    other.environment |= {"SCAVO_STORE_URL": database, "SCAVO_INDEX_URL": index_url}
    assert "same variables" in other.scavo("move").stdout
    assert not other.home.settings_file.exists()
    for option, url in (("--store", database), ("--index", index_url)):
        assert "is not empty" in scavo.scavo("move", option, url, status=1).stderr
    assert execute(database, "SELECT url FROM pages") == [("https://example.org/",)]
    assert "Say where" in scavo.scavo("move", status=2).stderr
    assert "--store: The URL must be" in scavo.scavo("move", "--store", index_url, status=2).stderr


def test_the_text_of_scans_moves_too(scavo, database):
    scavo.index({"/a.pdf": scanned_pdf("Dogs are forbidden")})
    scavo.scavo("enrich")
    scavo.scavo("move", "--store", database)
    scavo.scavo("rebuild")
    assert Product(scavo.home.path).found("forbidden") == {"/a.pdf"}
    assert "Scanned pages read: 0. All scanned pages have been read." in scavo.scavo("enrich").stdout
