"""Which model finds pages by their meaning."""

import os
from typing import Annotated

from indexer.config.section import Section, about
from indexer.config.store import check_server_url

OFF, AUTOMATIC = "off", "auto"


class MeaningSettings(Section, frozen=True):
    model: Annotated[
        str,
        about(
            "`auto` chooses between `english` and `multilingual` by the pages' languages. Or `off`, the name of "
            "a BERT model on the Hugging Face Hub, its folder, or a model of `url`. SCAVO_MODEL overrides it.",
            min_length=1,
        ),
    ] = AUTOMATIC
    url: Annotated[
        str,
        about(
            "An OpenAI-compatible API, as `https://host/v1`, in place of this machine's processor. It is sent the "
            "queries and the text of all pages, private ones too. SCAVO_MODEL_KEY holds its key."
        ),
    ] = ""

    def __post_init__(self) -> None:
        if self.url:
            check_server_url(self.url, ("http", "https"), "https://host/v1")
            if "@" in self.url:
                raise ValueError("`url` may not hold a password; put the key into SCAVO_MODEL_KEY")
            if self.model == AUTOMATIC:
                raise ValueError("With `url`, `model` must name one of that server's models")

    @property
    def chosen(self) -> str:
        """`model`, unless the environment overrides it."""
        return os.environ.get("SCAVO_MODEL", "").strip() or self.model
