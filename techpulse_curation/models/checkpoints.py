"""Where an NVIDIA model's files are, and which revision they have."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from techpulse_curation.errors import UserError
from techpulse_curation.models.model_files import file_digest, hub_errors_explained, hub_file
from techpulse_curation.store import fingerprint


@dataclass(frozen=True)
class Checkpoint:
    location: str
    """A folder or a hub id."""
    revision: str
    """A hash of the folder's files, or the hub's commit."""

    @classmethod
    def at(cls, location: str) -> Self:
        if not Path(location).is_dir():
            with hub_errors_explained(f"the model {location} is not a folder"):
                # The hub's cache names a snapshot's folder after its commit.
                return cls(location, hub_file(location, "config.json").parent.name)
        if not (Path(location) / "config.json").is_file():
            raise UserError(f"{location} is no checkpoint: it has no config.json")
        files = sorted(file for file in Path(location).glob("[!.]*") if file.is_file())
        return cls(location, fingerprint({file.name: file_digest(file) for file in files}))

    def fetch(self) -> Path:
        """A folder with the files. A worker downloads the very commit that the version records."""
        if Path(self.location).is_dir():
            return Path(self.location)

        from huggingface_hub import snapshot_download

        with hub_errors_explained(f"the model {self.location} is not a folder"):
            return Path(snapshot_download(self.location, revision=self.revision))
