"""Makes thumbnails of the images that a folder's pages name, if those lie in the folder too."""

import asyncio
import os
from pathlib import Path

from msgspec.structs import replace

from indexer.batching import batches
from indexer.config.settings import Settings
from indexer.errors import UnreadableError
from indexer.extract.local_files import open_unlinked
from indexer.extract.pool import ExtractorPool
from indexer.extract.source import HIDDEN_NAMES
from indexer.lifecycle.images import save_image, summary_lines
from indexer.lifecycle.rules import load_rules
from indexer.lifecycle.thumbnails import image_visibility
from indexer.lifecycle.visibility import Rules
from indexer.model.rules import FolderRule
from indexer.model.thumbnails import ImageAddress, ImageAnswer, WantedImage, image_refusal, max_image_bytes
from indexer.store import thumbnails
from indexer.store.database import Store
from indexer.urls.local_links import path_of

_AT_ONCE = 8


def make_thumbnails(store: Store, settings: Settings, folder: FolderRule) -> list[str]:
    """Reads the images that are new or have changed. Returns lines for the report."""
    changed = []
    with store.reading() as connection:
        rules = load_rules(connection)
        for key, url, tag in thumbnails.of_folder(connection, folder.path):
            if url and tag and (path := _path_in(folder, url)) and tag == _tag_of(path):
                continue
            if (image := thumbnails.wanted(connection, key)) and (path := _path_in(folder, image.url)):
                changed.append((image, path))
    return asyncio.run(_make(store, settings, rules, changed)) if changed else []


def _path_in(folder: FolderRule, url: str) -> str | None:
    """None if it lies elsewhere or is hidden. A folder run asks no server."""
    if not url.startswith(folder.root):
        return None
    path = path_of(folder.path + url.removeprefix(folder.root).partition("?")[0])
    names = path.removeprefix(path_of(folder.path)).split("/")
    return None if "\0" in path or any(name.startswith(HIDDEN_NAMES) for name in names) else path


def _tag_of(path: str) -> str | None:
    """Changes with the file's content or its permissions."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return f'"{status.st_ctime_ns}-{status.st_mtime_ns}-{status.st_size}"'


async def _make(
    store: Store, settings: Settings, rules: Rules, changed: list[tuple[WantedImage, str]]
) -> list[str]:
    async def read(image: WantedImage, path: str) -> ImageAnswer:
        file = Path(path).as_uri()
        folder = rules.folder_of(file)
        answer = ImageAnswer((ImageAddress(folder.url_of(file) if folder else file, file),))
        if refusal := image_refusal(image_visibility(rules, answer.addresses), image.pages_seen_by):
            return replace(answer, problem=refusal)
        try:
            tag, body = _tag_of(path), _body(path, max_image_bytes(settings.crawl.max_size_mb))
            answer = replace(answer, etag=tag)
            return replace(answer, thumbnail=await extractors.thumbnail(body))
        except OSError as error:
            return replace(answer, problem=str(error.strerror))
        except UnreadableError as error:
            return replace(answer, problem=str(error))

    made = 0
    async with ExtractorPool(settings.reading) as extractors:
        for batch in batches(changed, _AT_ONCE):
            answers = await asyncio.gather(*(read(image, path) for image, path in batch))
            with store.writing() as connection:
                for (image, _), answer in zip(batch, answers, strict=True):
                    save_image(connection, image, answer)
            made += sum(bool(answer.thumbnail) for answer in answers)
    return summary_lines(made, len(changed) - made)


def _body(path: str, limit: int) -> bytes:
    with os.fdopen(open_unlinked(path), "rb") as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise UnreadableError(f"it is larger than the size limit ({limit / 2**20:g} MB)")
        return file.read(limit)
