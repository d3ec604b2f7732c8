"""The operator's converters, run by real worker processes."""

import asyncio
import sys
from pathlib import Path

import pytest

from indexer.config.reading import Converter, ReadingSettings
from indexer.extract.pool import ExtractorPool
from indexer.extract.source import Source
from indexer.model.content import unpack_content
from indexer.model.visit import Outcome
from tests.support.product import ORIGIN, wait_for


def python(ending, program, *arguments, output="text"):
    return Converter((ending,), (sys.executable, "-S", "-c", program, *arguments), output)


def extract_all(names, *converters, **limits):
    async def run():
        async with ExtractorPool(ReadingSettings(converters=converters, **limits)) as pool:
            sources = [Source(f"{ORIGIN}/{name}", b"quince", "application/octet-stream") for name in names]
            return await asyncio.gather(*map(pool.extract, sources))

    return asyncio.run(run())


def test_converters_get_the_file_and_print_text_html_or_records():
    visits = extract_all(
        ["a.one", "$(b);.two", "c.three"],
        python("one", "print(input().upper())"),
        python(
            ".TWO",
            "import sys; print('<title>', sys.argv[2], '</title>', *open(sys.argv[1]))",
            "{file}",
            "{url}",
            output="html",
        ),
        python("three", r"print('t\tJam\nw\tquince\t0\t0\nw\tjelly\t9\t0')", output="htdig"),
    )
    contents = [unpack_content(visit.copy.content) for visit in visits]
    assert [(content.type, content.title, content.passages[0].text) for content in contents] == [
        ("one", "", "QUINCE"),
        ("two", f"{ORIGIN}/$(b);.two", "quince"),
        ("three", "Jam", "quince jelly"),
    ]


def assert_only_the_first_failed(visits, reason):
    failed, healthy = visits
    assert failed.outcome == healthy.outcome == Outcome.KEPT
    assert reason in failed.reason
    assert unpack_content(healthy.copy.content).passages[0].text == "quince"


@pytest.mark.parametrize(
    ("converter", "reason"),
    [
        (python("bad", "raise SystemExit('bad header')"), "bad header"),
        (
            python("bad", "try: bytearray(500 << 20)\nexcept MemoryError: raise SystemExit('out of memory')"),
            "out of memory",
        ),
        (python("bad", "while True: print('x' * 999999)"), "printed more than"),
        (Converter(("bad",), ("no-such-program",)), "cannot be run"),
    ],
    ids=["fails", "takes too much memory", "prints too much", "is absent"],
)
def test_a_bad_converter_costs_only_its_file(converter, reason):
    assert_only_the_first_failed(extract_all(["a.bad", "a.txt"], converter, memory_mb=400), reason)


def test_a_converter_that_hangs_is_killed_and_its_file_removed(tmp_path):
    note = tmp_path / "note"
    hang = (
        "import os, sys, time; open(sys.argv[1], 'w').write(f'{os.getpid()} {sys.argv[2]}'); time.sleep(99)"
    )
    visits = extract_all(["a.hang", "a.txt"], python("hang", hang, str(note), "{file}"), seconds=5)
    assert_only_the_first_failed(visits, "longer than 5 seconds")
    process, file = note.read_text().split()
    assert not Path(file).exists()
    command_line = Path(f"/proc/{process}/cmdline")
    wait_for(lambda: not (command_line.exists() and command_line.read_bytes()))
