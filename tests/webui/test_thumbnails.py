"""Who gets a thumbnail, and for how long it is kept."""

import pytest

from indexer.admin.why import why
from indexer.model.visit import Outcome, Visit
from indexer.store import thumbnails
from tests.support.commands import run
from tests.support.images import colour_of, give_thumbnail, pictured, thumbnail_paths
from tests.support.product import ORIGIN

IMAGE = f"{ORIGIN}/photos/ann.png"
PRIVATE = '[[site]]\nurl = "example.org/{}"\ncrawl.public = false\n'


@pytest.fixture
def path(scavo):
    scavo.index({"/staff/ann": pictured("Ann", IMAGE)})
    assert not thumbnail_paths(scavo)
    give_thumbnail(scavo, IMAGE)
    return thumbnail_paths(scavo)["Ann"]


def stored_count(scavo):
    with scavo.store.reading() as connection:
        return len(list(thumbnails.visibilities(connection)))


def test_a_hit_names_a_thumbnail_that_only_the_browser_may_keep(path, visitor):
    assert visitor.get("/api/search?q=ann").json["hits"][0]["thumbnail"] == path
    answer = visitor.get(path)
    assert (answer.mimetype, colour_of(answer.data)) == ("image/webp", "red")
    assert answer.headers["Cache-Control"] == "private, max-age=3600"
    assert visitor.get(path, headers={"If-None-Match": answer.headers["ETag"]}).status_code == 304


def test_a_changed_image_gets_a_new_address(scavo, path, visitor):
    give_thumbnail(scavo, IMAGE, "blue")
    assert thumbnail_paths(scavo)["Ann"] != path
    assert colour_of(visitor.get(thumbnail_paths(scavo)["Ann"]).data) == "blue"


@pytest.mark.parametrize("name", ["x", "0" * 16 + "-00000000.webp", "f" * 16 + "-00000000.webp", "%00"])
def test_a_made_up_name_is_not_found(path, visitor, name):
    assert visitor.get(f"/thumbnail/{name}").status_code == 404


def test_a_page_that_turns_private_has_its_thumbnail_only_for_its_readers(scavo, path, visitor, admin):
    tag = visitor.get(path).headers["ETag"]
    scavo.configure(PRIVATE.format("staff/"))
    assert visitor.get(path, headers={"If-None-Match": tag}).status_code == 404
    answer = admin.client.get(path)
    assert (answer.status_code, answer.headers["Cache-Control"]) == (200, "private, no-store")


def test_a_closed_page_hides_its_thumbnail_before_the_index_knows(scavo, path, admin):
    scavo.save({"/staff/ann": Visit(f"{ORIGIN}/staff/ann", Outcome.CLOSED, status=401)})
    assert admin.client.get(path).status_code == 404
    scavo.index({"/staff/ann": pictured("Ann", IMAGE)})
    assert admin.client.get(path).status_code == 200


@pytest.mark.parametrize("command", ["remove", "exclude"])
def test_the_operator_takes_a_thumbnail_out_with_its_page(scavo, path, admin, command):
    run(scavo, command, f"{ORIGIN}/staff/ann")
    assert admin.client.get(path).status_code == 404
    assert stored_count(scavo) == 0


@pytest.mark.parametrize(
    "rule", [PRIVATE.format("photos/"), '[[site]]\nurl = "example.org"\ncrawl.exclude = ["/photos/"]']
)
def test_a_rule_for_the_image_takes_it_from_a_public_page_while_it_stands(scavo, path, visitor, rule):
    scavo.configure(rule)
    assert visitor.get(path).status_code == 404
    assert "thumbnail" not in visitor.get("/api/search?q=ann").json["hits"][0]
    scavo.configure("")
    assert visitor.get("/api/search?q=ann").json["hits"][0]["thumbnail"] == path


def test_what_credentials_fetched_is_not_shown_for_a_public_page(scavo, visitor, admin):
    scavo.configure(PRIVATE.format("staff/"))
    scavo.index({"/staff/ann": pictured("Ann", IMAGE), "/bob": pictured("Bob", IMAGE)})
    give_thumbnail(scavo, IMAGE, had_credentials=True)
    paths = thumbnail_paths(scavo)
    assert list(paths) == ["Ann"]
    assert admin.client.get(paths["Ann"]).status_code == 200
    scavo.configure('[[site]]\nurl = "example.org"\ncrawl.public = true')
    assert visitor.get(paths["Ann"]).status_code == 404
    assert not thumbnail_paths(scavo)
    assert "not everyone who may see" in str(why(scavo.store, scavo.searcher, f"{ORIGIN}/bob"))


def test_a_group_sees_no_image_from_the_branch_of_another(scavo, visitor):
    access = '[[web.access]]\ngroups = ["{0}"]\nunder = ["example.org/{0}/"]\n'
    proxy = '[web]\ntrusted_proxies = ["127.0.0.1"]\ngroups_header = "X-Groups"\n'
    scavo.configure(PRIVATE.format("") + proxy + access.format("staff") + access.format("board"))
    images = {name: f"{ORIGIN}/{name}/photo.png" for name in ("staff", "board")}
    scavo.index({f"/staff/{name}": pictured(name, url) for name, url in images.items()})
    for url in images.values():
        give_thumbnail(scavo, url)
    paths = thumbnail_paths(scavo)
    assert list(paths) == ["staff"]
    assert [visitor.get(paths["staff"], headers={"X-Groups": name}).status_code for name in images] == [
        200,
        404,
    ]


def test_a_thumbnail_is_dropped_with_the_last_page_that_has_it(scavo, path):
    scavo.index({"/bob": pictured("Bob", IMAGE)})
    scavo.index({"/staff/ann": pictured("Ann", "/other.png")})
    assert list(thumbnail_paths(scavo)) == ["Bob"]
    scavo.index({"/bob": pictured("Bob", IMAGE, '<meta name="scavo" content="noimageindex">')})
    assert (thumbnail_paths(scavo), stored_count(scavo)) == ({}, 0)


def test_an_image_that_many_pages_come_to_share_is_no_longer_shown(scavo, path):
    scavo.index({f"/{name}": pictured(name, IMAGE) for name in ("Bob", "Cy", "Di")})
    assert not thumbnail_paths(scavo)


def test_a_backup_brings_thumbnails_back(scavo, path, visitor, tmp_path):
    run(scavo, "backup", tmp_path / "saved.zip")
    assert visitor.get(path).status_code == 200
    run(scavo, "remove", f"{ORIGIN}/staff/ann")
    run(scavo, "restore", tmp_path / "saved.zip")
    assert colour_of(visitor.get(thumbnail_paths(scavo)["Ann"]).data) == "red"
