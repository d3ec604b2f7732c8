"""Says whether a page's result has a thumbnail, or why it has none."""

from indexer.indexing.documents import documents
from indexer.lifecycle.rules import load_rules
from indexer.lifecycle.thumbnails import image_visibility
from indexer.model.content import unpack_content
from indexer.model.page import PageSource
from indexer.model.thumbnails import image_refusal
from indexer.store import pages, pings, thumbnails
from indexer.store.database import Store
from indexer.urls.identity import page_id


def image_lines(store: Store, key: int) -> list[str]:
    """For a searchable page. Empty if it names no image."""
    with store.reading() as connection:
        page, content = pages.states(connection, [key])[key], unpack_content(pages.content(connection, key))
        found, rules = thumbnails.of_page(connection, key), load_rules(connection)
        if not (content.facts and content.facts.image and page.document_id):
            return []
        url, problem = content.facts.image, found.problem if found else ""
        is_queued = pings.due_at(connection, page_id(url)) is not None
    record = next(documents(store, [page.document_id])).record
    if record.thumbnail:
        failure = [f"The last try to fetch it again failed: {problem}."] if problem else []
        return [url, f"Its thumbnail is at {record.thumbnail}", *failure]
    if content.max_snippet == 0:
        cause = "the page allows no snippet"
    elif not (record.facts and record.facts.image):
        cause = "many pages of the site share this image"
    elif found and found.addresses:
        cause = image_refusal(image_visibility(rules, found.addresses), [page.visibility]) or problem
    elif problem:
        cause = problem
    elif is_queued:
        cause = "the worker has yet to fetch the image"
    elif page.is_pushed:
        cause = "when it was pushed, its image lay outside the crawled sites, or outside the token's"
    elif page.source is PageSource.FOLDER:
        cause = "the image is hidden, or lies outside the page's folder"
    else:
        cause = "the image has not been fetched. The next crawl that comes to the page does that"
    return [url, f"There is no thumbnail: {cause or 'the result shows a duplicate of this page'}."]
