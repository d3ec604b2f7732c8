"""The language of a page that declares none comes from its prose, and never from its code."""

import pytest

from indexer.extract.language import with_detected_language
from indexer.model.content import Content, Passage
from tests.support.loopback import page
from tests.support.product import ORIGIN

SQL = """
CREATE TABLE comptes (id int, de_la_part text, en_date date, le_total numeric, des_lignes int, par_qui text);
SELECT de.id, la.en_date, le.total FROM comptes de JOIN lignes la ON de.id = la.id WHERE le.total > 0 OR en = 1;
"""
SHELL = """
$ ls -l /var/log/kern.log /etc/modprobe.d /usr/src/linux-headers-4.9/.config | grep -v den | tr -d og
-rw-r----- 1 root adm 40960 kern.log -rw-r--r-- 1 root root 512 med.conf -rw-r--r-- 1 root root 64 til.conf
"""


def detected(text):
    return with_detected_language(Content("html", passages=(Passage("", text.strip()),))).language


@pytest.mark.parametrize("code", [SQL, SHELL], ids=["SQL", "shell"])
@pytest.mark.parametrize(
    ("prose", "language"),
    [
        ("This shows the rows that you may read.\nRun it when the table is empty.", "en"),
        (
            "Hier sehen Sie die Zeilen, die Sie lesen dürfen.\nDas geht nur, wenn die Tabelle nicht leer ist.",
            "de",
        ),
        ("Questo mostra le righe che si possono leggere.\nFunziona solo se la tabella non è vuota.", "it"),
        ("読み取れる行を表示します。", "ja"),
    ],
    ids=["en", "de", "it", "ja"],
)
def test_short_prose_outweighs_long_code(code, prose, language):
    assert detected(code * 3 + prose) == language


@pytest.mark.parametrize(
    "text", [SQL, SHELL, "module, source, destination, mode, format, protocole, attribute, source, distance"]
)
def test_code_and_lists_of_names_have_no_other_language(text):
    assert detected(text) in ("", "en")


ENGLISH = "The size of the distribution is the reason that you pick from it, which is easy with this tool. "


@pytest.mark.parametrize(
    ("line", "language"),
    [
        ("多数 Linux 发行版由商业公司提供了支持，例如 Red Hat 公司。这些公司以营利为目的。", "zh"),
        ("Большинство дистрибутивов Linux поддерживают компании, которые их продают.", "ru"),
    ],
    ids=["zh", "ru"],
)
def test_a_long_quotation_does_not_outweigh_many_lines_in_another_script(line, language):
    assert detected(ENGLISH * 6 + "".join(f"\n{n} {line}" for n in range(20))) == language
    assert detected(ENGLISH * 6 + f"\n{line}") == "en"


def test_a_page_of_code_has_the_language_and_the_stems_of_its_site(scavo):
    pages = {f"/{n}": page(f"Chapter {n}", f"<p>{n} {ENGLISH}", lang="") for n in range(4)}
    scavo.index(pages | {"/rows": page("Row security policies", f"<pre>{SQL * 3}</pre>", lang="")})
    assert [(hit.url, hit.language) for hit in scavo.search("policy").hits] == [(f"{ORIGIN}/rows", "en")]
