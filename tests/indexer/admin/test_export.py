import csv
import json

from tests.support.loopback import page
from tests.support.product import ORIGIN


def test_pages_export_as_json_lines_and_csv(scavo, tmp_path):
    scavo.configure(f'[[site]]\nurl = "{ORIGIN}"\ntext.fields.author.selector = "b"')
    text = page("=1+1", '<p>Città, "vecchia"<p><b>Ada</b>')
    scavo.index({"/a": text, "/duplicate": text, "/docs/b": page("B", "other")})
    scavo.index({"/pay": page("Pay", "salaries")}, private=True)

    pages = {row["url"]: row for row in map(json.loads, scavo.scavo("export").stdout.splitlines())}
    assert pages.keys() == {f"{ORIGIN}/a", f"{ORIGIN}/docs/b"}
    first = pages[f"{ORIGIN}/a"]
    assert (first["title"], first["other_urls"], first["fields"]) == (
        "=1+1",
        [f"{ORIGIN}/duplicate"],
        {"author": ["Ada"]},
    )

    file = tmp_path / "out.CSV"
    scavo.scavo("export", file, "--private", "--under", f"{ORIGIN}/a", "--under", f"{ORIGIN}/pay")
    with file.open(encoding="utf-8-sig", newline="") as table:
        rows = {row["title"]: (row["text"], row["field:author"]) for row in csv.DictReader(table)}
    assert rows == {"'=1+1": ('Città, "vecchia"\nAda', "Ada"), "Pay": ("salaries", "")}


def test_a_failed_export_leaves_the_earlier_one(scavo, tmp_path):
    (file := tmp_path / "out.jsonl").write_text("earlier")
    assert "nothing to export" in scavo.scavo("export", file, status=1).stderr
    assert [(found.name, found.read_text()) for found in tmp_path.iterdir()] == [("out.jsonl", "earlier")]


def test_csv_has_a_column_for_each_field_of_the_exported_pages(scavo):
    scavo.configure('[facets]\ndepartment = "b"\nsalary = "i"')
    scavo.index({"/a": page("Art", "paint"), "/b": page("Optics", "<p>light<p><b>Physics</b>")})
    scavo.index({"/pay": page("Pay", "<p>monthly<p><i>900</i>")}, private=True)
    scavo.scavo("rebuild")
    table = csv.DictReader(scavo.scavo("export", "--format", "csv").stdout.splitlines())
    assert {row["title"]: row["field:department"] for row in table} == {"Art": "", "Optics": "Physics"}
    assert "field:salary" not in table.fieldnames
