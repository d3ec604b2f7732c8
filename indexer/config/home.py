"""The paths of the data folder's files."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from indexer.errors import ScavoError


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def locate(cls, path: str | Path | None = None) -> Self:
        """The given folder, else SCAVO_HOME, else ./scavo-data. Nothing is created."""
        return cls(Path(path or os.environ.get("SCAVO_HOME") or "scavo-data").expanduser().resolve())

    def create(self) -> None:
        """Creates the folder if need be. Only its owner may enter: it holds private pages and secrets."""
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise ScavoError(f"Cannot create the data folder {self.path}: {error.strerror}.") from error

    @property
    def settings_file(self) -> Path:
        return self.path / "scavo.toml"

    @property
    def store_file(self) -> Path:
        return self.path / "store.sqlite"

    @property
    def index_path(self) -> Path:
        return self.path / "index"

    @property
    def models_path(self) -> Path:
        return self.path / "models"

    @property
    def compiled_path(self) -> Path:
        """For compiled code, if the installation is read-only."""
        return self.path / "compiled"

    @property
    def synonyms_file(self) -> Path:
        return self.path / "synonyms.txt"

    @property
    def common_words_file(self) -> Path:
        return self.path / "common-words.txt"

    @property
    def directory_file(self) -> Path:
        return self.path / "directory.json"

    @property
    def accounts_file(self) -> Path:
        return self.path / "accounts.json"

    @property
    def templates_path(self) -> Path:
        return self.path / "templates"

    @property
    def static_path(self) -> Path:
        return self.path / "static"

    @property
    def operators_files(self) -> list[Path]:
        """The files and folders that the operator writes, by hand or through the admin."""
        files = [self.settings_file, self.synonyms_file, self.common_words_file, self.directory_file]
        return [*files, self.templates_path, self.static_path]

    @property
    def mirror_file(self) -> Path:
        """Records which of the operator's files a cluster node has read from the store."""
        return self.path / "mirror.json"

    @property
    def indexed_rules_file(self) -> Path:
        return self.path / "indexed-rules.json"

    @property
    def has_rules_file(self) -> Path:
        """An empty file that exists while scavo.toml has rules about who may see which pages."""
        return self.path / "has-rules"

    @property
    def operations_path(self) -> Path:
        return self.path / "operations"

    @property
    def restoring_path(self) -> Path:
        """Where a backup lies unpacked while it takes the place of what is here."""
        return self.path / "restoring"

    @property
    def conflicts_path(self) -> Path:
        return self.path / "conflicts"
