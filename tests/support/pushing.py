"""Pushes documents in this process, as the API does with its workers."""

from msgspec import convert

from indexer.extract.extractor import extract
from indexer.indexing.update import update_awaited
from indexer.lifecycle.pushes import save_pushed, withdraw
from indexer.lifecycle.rules import adopt_settings
from indexer.sources.push_documents import PushedDocument, source_of
from tests.support.product import ORIGIN


def address(place):
    return place if "://" in place else ORIGIN + place


def push(scavo, place, text=None, **keys):
    """Returns the causes of refusal."""
    settings = scavo.settings
    source = source_of(convert({"url": address(place), "text": text, **keys}, PushedDocument), settings)
    return _change(scavo, lambda connection: save_pushed(connection, [extract(source)]))


def delete(scavo, place):
    return _change(scavo, lambda connection: withdraw(connection, [address(place)]))


def _change(scavo, change):
    adopt_settings(scavo.store, scavo.settings)
    with scavo.store.writing() as connection:
        saved = change(connection)
    update_awaited(scavo.store, scavo.settings, saved.hides, with_links=True)
    return list(saved.refusals.values())
