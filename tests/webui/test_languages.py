"""The catalogues of the interface's languages."""

import re
from pathlib import Path
from typing import get_args

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

import webui
from indexer.config.web import Language
from webui.languages import NAMES

FOLDER = Path(webui.__file__).parent


@pytest.fixture(scope="module")
def used():
    methods = [("**.py", "python"), ("templates/**", "jinja2.ext:babel_extract")]
    keywords = {"_": None, "translated": None, "ngettext": (1, 2)}
    return {found[2] for found in extract_from_dir(FOLDER, methods, keywords=keywords)}


def test_the_setting_the_footer_and_the_catalogues_have_the_same_languages():
    catalogues = {path.stem for path in FOLDER.glob("translations/*.po")}
    assert set(get_args(Language)) == set(NAMES) == {"en", *catalogues}


@pytest.mark.parametrize("code", sorted(set(NAMES) - {"en"}))
def test_every_message_is_translated(used, code):
    with (FOLDER / "translations" / f"{code}.po").open("rb") as file:
        messages = [message for message in read_po(file) if message.id]
    assert {message.id for message in messages} == used
    for message in messages:
        english, theirs = (text if message.pluralizable else [text] for text in (message.id, message.string))
        assert all(theirs), english
        assert re.findall(r"%\(\w+\)\w", theirs[-1]) == re.findall(r"%\(\w+\)\w", english[-1])
