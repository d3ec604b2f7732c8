"""A folder's pages get thumbnails of the images in that folder, and of no other file."""

import pytest

from tests.support.images import picture, pictured, thumbnail_paths

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("url", [None, "https://example.org/docs/"], ids=["private", "published"])
def test_only_plain_files_of_the_folder_are_read_and_again_only_when_they_change(scavo, tmp_path, url):
    folder = tmp_path / "docs"
    folder.mkdir()
    for path in (folder / "ann (1).png", folder / ".hidden.png", tmp_path / "outside.png"):
        path.write_bytes(picture())
    (folder / "link.png").symlink_to(tmp_path / "outside.png")
    others = (
        "../outside.png",
        "..%2Foutside.png",
        (tmp_path / "outside.png").as_uri(),
        ".hidden.png",
        "link.png",
    )
    for number, image in enumerate(["ann (1).png?v=2", *others, "a%00.png", "later.png"]):
        (folder / f"{number}.html").write_text(pictured(f"Page{number}", image))

    assert scavo.index_folder(folder, url).image_lines[0] == "Thumbnails made: 1."
    before = thumbnail_paths(scavo)
    assert list(before) == ["Page0"]
    assert "made" not in str(scavo.index_folder(folder, url).image_lines)

    (folder / "ann (1).png").write_bytes(picture("blue"))
    (folder / "later.png").write_bytes(picture())
    scavo.index_folder(folder, url)
    assert thumbnail_paths(scavo).keys() == {"Page0", "Page7"}
    assert thumbnail_paths(scavo)["Page0"] != before["Page0"]

    (folder / "ann (1).png").unlink()
    scavo.index_folder(folder, url)
    assert list(thumbnail_paths(scavo)) == ["Page7"]
