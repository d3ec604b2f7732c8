import asyncio
import sys
from pathlib import Path

from indexer.config.reading import Converter, ReadingSettings
from indexer.extract.pool import ExtractorPool
from indexer.extract.source import Source
from indexer.model.content import unpack_content
from indexer.model.visit import Outcome
from tests.support.product import ORIGIN, wait_for


def python(ending, program, *arguments, output="text"):
    return Converter((ending,), (sys.executable, "-S", "-c", program, *arguments), output)


def read_all(names, *converters, **limits):
    async def run():
        async with ExtractorPool(ReadingSettings(converters=converters, **limits)) as pool:
            sources = [Source(f"{ORIGIN}/{name}", b"quince", "application/octet-stream") for name in names]
            return await asyncio.gather(*map(pool.extract, sources))

    return asyncio.run(run())


def test_converters_get_the_file_and_print_text_html_or_records():
    visits = read_all(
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


def test_a_converter_that_hangs_fails_or_takes_too_much_costs_only_its_file(tmp_path):
    note = tmp_path / "note"
    hang = (
        "import os, sys, time; open(sys.argv[1], 'w').write(f'{os.getpid()} {sys.argv[2]}'); time.sleep(99)"
    )
    visits = read_all(
        ["a.hang", "a.fail", "a.hog", "a.flood", "a.absent", "a.txt"],
        python("hang", hang, str(note), "{file}"),
        python("fail", "raise SystemExit('bad header')"),
        python("hog", "try: bytearray(500 << 20)\nexcept MemoryError: raise SystemExit('out of memory')"),
        python("flood", "while True: print('x' * 999999)"),
        Converter(("absent",), ("no-such-program",)),
        seconds=5,
        memory_mb=400,
    )
    expected = [
        "longer than 5 seconds",
        "bad header",
        "out of memory",
        "printed more than",
        "cannot be run",
        "",
    ]
    for visit, reason in zip(visits, expected, strict=True):
        assert (visit.outcome, reason in visit.reason) == (Outcome.KEPT, True), visit.reason
    assert unpack_content(visits[-1].copy.content).passages[0].text == "quince"
    process, file = note.read_text().split()
    assert not Path(file).exists()
    command_line = Path(f"/proc/{process}/cmdline")
    wait_for(lambda: not (command_line.exists() and command_line.read_bytes()), 10)
