import os
import shutil
import sys

import pytest

from indexer.admin import approval, crawls
from indexer.errors import ScavoError
from tests.support.loopback import page
from tests.support.product import ORIGIN, PROJECT, serving
from tests.support.samples import pdf
from webui import create_app

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my files"


def write(folder, files):
    for name, body in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(body.encode() if isinstance(body, str) else body)


def names(scavo, q):
    return {path.partition("my%20files/")[2] for path in scavo.found(q, private=True)}


def test_a_folder_is_private_and_a_rerun_reads_only_what_changed(scavo, folder, tmp_path):
    write(tmp_path, {"outside/pay.txt": "quince salaries"})
    home_page = page("Home", "<a href='sub/r é,1.pdf#page=1'>Exam rules</a> <a href=sub/>Annex</a>")
    write(
        folder,
        {"index.html": home_page, "sub/r é,1.pdf": pdf("quince one"), "sub/index.html": page("Sub", "x")},
    )
    write(folder, {"b.txt": "quince two", "c.md": "quince three", "key.pem": "quince", "bad.pdf": "%PDF-"})
    write(folder, {".git/a.txt": "quince", ".a.txt": "quince", os.fsdecode(b"caf\xe9.txt"): "medlar"})
    (folder / "link.txt").symlink_to(tmp_path / "outside/pay.txt")
    (folder / "linked").symlink_to(tmp_path / "outside")
    os.mkfifo(folder / "pipe.txt")

    said = scavo.scavo("folder", folder).stderr
    assert "7 read" in said
    assert "bad.pdf: it is damaged" in said
    assert names(scavo, "quince") == {"sub/r%20%C3%A9%2C1.pdf", "b.txt", "c.md"}
    assert names(scavo, "medlar") == {"caf%E9.txt"}
    assert scavo.search("quince one", private=True).hits[0].title == "Exam rules"
    assert names(scavo, "annex") == {"index.html", "sub/index.html"}
    assert scavo.everything() == set()
    assert "0 read, 7 unchanged" in scavo.scavo("folder", folder).stderr

    before = (folder / "b.txt").stat()
    write(folder, {"b.txt": "quince 222"})
    os.utime(folder / "b.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    (folder / "c.md").unlink()
    report = scavo.index_folder(folder)
    assert (report.read, report.removed) == (1, 1)
    assert (names(scavo, "222"), names(scavo, "three")) == ({"b.txt"}, set())


@pytest.mark.parametrize(
    "unmount", [shutil.rmtree, lambda folder: [file.unlink() for file in folder.iterdir()]]
)
def test_a_folder_that_is_suddenly_empty_is_held(scavo, folder, unmount):
    write(folder, {"a.txt": "quince one", "b.txt": "quince two"})
    scavo.index_folder(folder)
    unmount(folder)
    assert "held" in scavo.scavo("folder", folder, status=1).stderr
    assert names(scavo, "quince") == {"a.txt", "b.txt"}
    approval.approve(scavo.store, scavo.settings, crawls.holds(scavo.store)[0].id)
    assert names(scavo, "quince") == set()


def test_a_hold_ends_when_the_folder_is_back(scavo, folder, tmp_path):
    write(folder, {"a.txt": "quince one", "b.txt": "quince two"})
    scavo.index_folder(folder)
    folder.rename(tmp_path / "away")
    assert scavo.index_folder(folder).problem
    (tmp_path / "away").rename(folder)
    assert (scavo.index_folder(folder).problem, crawls.holds(scavo.store)) == ("", [])


def test_a_folder_that_turns_private_hides_even_the_files_that_are_away(scavo, folder):
    write(folder, {"a.txt": "quince one", "b.txt": "quince two"})
    scavo.index_folder(folder, public=True)
    shutil.rmtree(folder)
    assert scavo.index_folder(folder).problem
    assert (scavo.found("quince"), names(scavo, "quince")) == (set(), {"a.txt", "b.txt"})


def test_the_manual_is_the_first_look_and_makes_way_for_a_site(scavo, serve):
    up = [sys.executable, "-m", "indexer", "up", "--manual", PROJECT / "docs", "--port", "0"]
    with serving(up, cwd=PROJECT, env=scavo.environment):
        assert any(path.endswith("ranking.md") for path in scavo.found("proximity"))
    with serving([*up, serve({"/": page("Ours")}).url], cwd=PROJECT, env=scavo.environment):
        assert scavo.everything() == {"/"}


def test_published_folders_are_public_and_leave_each_other_alone(scavo, folder, tmp_path):
    write(tmp_path, {"my files/a b.txt": "quince one", "inner/c.txt": "quince two"})
    scavo.configure(
        f'[[reading.folders]]\npath = "../inner"\nurl = "{ORIGIN}/inner"\n'
        f'[[reading.folders]]\npath = "{folder}"\nurl = "{ORIGIN}"'
    )
    scavo.scavo("folder")
    assert scavo.found("quince") == {"/a%20b.txt", "/inner/c.txt"}


def test_a_private_pages_link_never_describes_a_public_one(scavo, folder):
    scavo.index({"/a": page("A", "quince")})
    write(folder, {"notes.md": f"[redundancies]({ORIGIN}/a)"})
    scavo.index_folder(folder)
    assert scavo.found("redundancies") == set()


def test_nothing_to_index_is_an_error(scavo, folder):
    assert "no folder" in scavo.scavo("folder", folder, status=2).stderr
    write(folder, {"a.png": ""})
    with pytest.raises(ScavoError, match="holds no file"):
        scavo.index_folder(folder)


def test_a_file_that_hangs_its_worker_spares_the_rest_of_its_batch(scavo, folder):
    write(folder, {"a.txt": "quince", "slow.txt": "a" * 60, "z.txt": "quince too"})
    scavo.configure(
        f'reading.seconds = 3\n[[site]]\nurl = "{folder.as_uri()}"\ntext.fields.x.pattern = "(a+)+b"'
    )
    ((url, reason),) = scavo.index_folder(folder).troubles
    assert url.endswith("slow.txt")
    assert "longer than 3 seconds" in reason
    assert (names(scavo, "quince"), names(scavo, "slow")) == ({"a.txt", "z.txt"}, {"slow.txt"})


def test_files_open_for_those_who_may_see_them_and_never_run(scavo, folder, tmp_path):
    html = page("A", "<script>alert(1)</script><a href='b.pdf#page=2'>B</a> città")
    write(folder, {"a.html": html, "b.pdf": pdf("b"), "c.svg": "<svg/>", "d.7z": "PK", "key.pem": "secret"})
    scavo.configure(f'[[site]]\nurl = "{folder.as_uri()}"\ntext.catalogue = true')
    visitor = create_app(scavo.home.path).test_client()

    def get(name):
        with visitor.get(
            "/file", query_string={"url": f"{folder.as_uri()}/{name}"}, buffered=True
        ) as response:
            return response

    scavo.index_folder(folder)
    assert get("a.html").status_code == get("c.svg").status_code == 404
    scavo.index_folder(folder, public=True)
    shown = get("a.html")
    assert shown.headers["Content-Security-Policy"].startswith("sandbox;")
    assert ("<script" in shown.text, "città" in shown.text, 'b.pdf#page=2"' in shown.text) == (
        False,
        True,
        True,
    )
    assert (get("b.pdf").mimetype, get("b.pdf").data) == ("application/pdf", pdf("b"))
    assert (get("c.svg").mimetype, get("c.svg").text) == ("application/octet-stream", "<svg/>")
    (folder / "d.7z").unlink()
    (folder / "d.7z").symlink_to(folder / "key.pem")
    assert {get(name).status_code for name in ("key.pem", "d.7z", "../data/scavo.toml")} == {404}


def test_up_prints_a_link_that_opens_the_private_files(scavo, folder, browser):
    write(folder, {"a.md": "# Quince\n\nSee [the jam](b.txt).", "b.txt": "medlar"})
    command = [sys.executable, "-m", "indexer", "up", folder, "--port", "0"]
    with serving(command, cwd=PROJECT, env=scavo.environment) as link:
        tab = browser.new_page()
        tab.goto(link)
        tab.fill("input[name=q]", "quince")
        tab.keyboard.press("Enter")
        tab.click(".hits h2 a")
        tab.click("text=the jam")
        tab.wait_for_url("**b.txt*")
        assert tab.inner_text("body").strip() == "medlar"
