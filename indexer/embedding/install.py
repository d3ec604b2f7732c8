"""Chooses a model, downloads it, and makes it ready to run."""

import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import json

from indexer.config.home import Home
from indexer.config.meaning import AUTOMATIC, OFF, MeaningSettings
from indexer.embedding.models import DESCRIPTION_FILE, Description, ModelName, model_folder, open_encoder
from indexer.errors import ScavoError
from indexer.index.arrays import unit_rows
from indexer.processes.file_locks import file_lock

BATCH_SECONDS = 120.0
"""How long background work waits for a model's server."""
_OTHER_LANGUAGES = 0.1
"""The share of pages in other languages than English from which the multilingual model is chosen."""
_UNRELATED_QUERIES = ("how to bake rye bread", "train times to the coast", "who won the chess final")
_UNRELATED_PASSAGES = (
    "Glaciers form where more snow falls in winter than melts in summer, and they move under their own weight.",
    "The tenant must give notice in writing at least three months before the end of the lease.",
    "A violin has four strings, which are tuned in fifths and played with a bow of horsehair.",
)


class _KnownModel(NamedTuple):
    repository: str
    revision: str
    megabytes: int


_KNOWN = {
    "english": _KnownModel(
        "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 91
    ),
    "multilingual": _KnownModel(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        480,
    ),
}


def choose_model(
    settings: MeaningSettings, languages: Mapping[str, int], current_id: str
) -> ModelName | None:
    """`languages` has the number of pages in each. None if meaning is switched off."""
    if settings.chosen != AUTOMATIC:
        return None if settings.chosen == OFF else ModelName(settings.chosen, settings.url)
    multilingual = ModelName("multilingual")
    known = sum(count for code, count in languages.items() if code)
    # A change embeds every page again, so a site near the line must not go to and fro.
    least = _OTHER_LANGUAGES / 2 if current_id == multilingual.id else _OTHER_LANGUAGES
    return multilingual if known - languages.get("en", 0) > least * known else ModelName("english")


def install_model(home: Home, name: ModelName, say: Callable[[str], None]) -> Path:
    """Returns its folder. If the model is new here, it takes the place of any other."""
    folder = model_folder(home, name.id)
    if folder.exists():
        return folder
    with file_lock(home.path / "models.lock", wait=True):
        if not folder.exists():
            draft = home.models_path / "draft"
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            if not name.url:
                _convert(home, name, draft, say)
            (draft / DESCRIPTION_FILE).write_bytes(json.encode(_describe(draft, name)))
            for other in set(home.models_path.iterdir()) - {draft}:
                shutil.rmtree(other)
            draft.rename(folder)
    return folder


def _convert(home: Home, name: ModelName, target: Path, say: Callable[[str], None]) -> None:
    from indexer.embedding.bert_graph import convert

    source = home.path / Path(name.model).expanduser()
    try:
        convert(source if source.is_dir() else _download(name.model, say), target)
    except Exception as error:  # the hub's client, safetensors and onnx have no narrower base in common
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise ScavoError(f"Cannot get the model {name.model}: {reason}.") from error


def _download(model: str, say: Callable[[str], None]) -> Path:
    """Into the hub's own cache, which all data folders share. What is there needs no network."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils.tqdm import disable_progress_bars

    from indexer.embedding.bert_graph import SOURCE_FILES

    repository, revision, megabytes = _KNOWN.get(model, (model, None, 0))
    is_cached = all(try_to_load_from_cache(repository, file, revision=revision) for file in SOURCE_FILES)
    if not is_cached:
        size = f" ({megabytes} MB)" if megabytes else ""
        say(f"Downloading the model {repository}{size} from the Hugging Face Hub. This happens once.")
    disable_progress_bars()
    return Path(
        snapshot_download(
            repository, revision=revision, allow_patterns=SOURCE_FILES, local_files_only=is_cached
        )
    )


def _describe(folder: Path, name: ModelName) -> Description:
    rows = open_encoder(folder, name, BATCH_SECONDS).encode([*_UNRELATED_QUERIES, *_UNRELATED_PASSAGES])
    queries, passages = np.split(unit_rows(rows), 2)
    return Description(name, float(np.clip((queries @ passages.T).mean(), 0, 0.95)), rows.shape[1])
