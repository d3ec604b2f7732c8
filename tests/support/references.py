"""`python -m tests.support.references` rewrites the parts of the manual that are generated from the program."""

from pathlib import Path

from indexer.cli.reference import commands_reference
from indexer.config.reference import settings_reference

FOLDER = Path(__file__).parents[2] / "docs" / "reference"
REFERENCES = {FOLDER / "commands.md": commands_reference, FOLDER / "settings.md": settings_reference}
MARK = "<!-- The rest is written by `python -m tests.support.references`. -->\n\n"


def current(page):
    """The page's own introduction, followed by its reference."""
    introduction, mark, _ = page.read_text().partition(MARK)
    assert mark, f"{page} has lost the line that ends its introduction"
    return introduction + MARK + REFERENCES[page]()


if __name__ == "__main__":
    for page in REFERENCES:
        page.write_text(current(page))
