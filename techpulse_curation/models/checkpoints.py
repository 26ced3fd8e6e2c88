"""Where a Hugging Face model's files are, which revision they have, and what they say of the model."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from techpulse_curation.errors import UserError
from techpulse_curation.models.model_files import file_digest, hub_errors_explained, hub_file, optional_hub_file
from techpulse_curation.store import fingerprint


@dataclass(frozen=True)
class Checkpoint:
    location: str
    """A folder or a hub id."""
    revision: str
    """A hash of the folder's files, or the hub's commit."""

    @classmethod
    def at(cls, location: str) -> Self:
        folder = Path(location)
        if not folder.is_dir():
            with hub_errors_explained(f"the model {location} is not a folder"):
                # The hub's cache names a snapshot's folder after its commit.
                return cls(location, hub_file(location, "config.json").parent.name)
        if not (folder / "config.json").is_file():
            raise UserError(f"{location} is no checkpoint: it has no config.json")
        # An embedding model keeps its later layers in folders such as 1_Pooling.
        files = (file for pattern in ("[!.]*", "[0-9]*_*/[!.]*") for file in folder.glob(pattern) if file.is_file())
        return cls(location, fingerprint({file.relative_to(folder).as_posix(): file_digest(file) for file in files}))

    @property
    def commit(self) -> str | None:
        """A worker downloads the very commit that the version records."""
        return None if Path(self.location).is_dir() else self.revision

    def config(self, name: str = "config.json", *, optional: bool = False) -> dict[str, Any]:
        try:
            return dict(json.loads(self._read(name) or ("{}" if optional else "")))
        except (ValueError, TypeError) as error:
            raise UserError(f"the {name} of {self.location} is damaged: {error}") from None

    def card_languages(self) -> list[str]:
        """As the front matter of its README.md spells them."""
        before, _, rest = self._read("README.md").lstrip().partition("---")
        try:
            card = yaml.load(rest.partition("\n---")[0], yaml.BaseLoader)  # Which does not read `no` as false.
        except yaml.YAMLError:
            return []
        if before or not isinstance(card, dict):
            return []
        stated = (card.get(key, []) for key in ("language", "language_bcp47"))
        return [str(code) for each in stated for code in (each if isinstance(each, list) else [each])]

    def _read(self, name: str) -> str:
        with hub_errors_explained(f"the model {self.location} is not a folder"):
            file = optional_hub_file(self.location, name) if self.commit else Path(self.location, name)
        return file.read_text("utf-8-sig", errors="replace") if file and file.is_file() else ""
