"""fastText classifiers that the user names: a file, a hub id such as `owner/model`, or `owner/model/file.bin`."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from techpulse_curation.errors import UserError
from techpulse_curation.models.model_files import file_digest, hub_errors_explained, hub_file

_HUB_ID = re.compile(r"(?P<repository>\w[\w.-]*/[\w.-]+)(?:/(?P<file>.+))?")
_SUFFIXES = (".bin", ".ftz")


@dataclass(frozen=True)
class FastTextModel:
    _model: Any

    @property
    def labels(self) -> list[str]:
        return [label.removeprefix("__label__") for label in self._model.get_labels()]

    def predict(self, text: str, count: int = -1) -> list[tuple[str, float]]:
        """The `count` likeliest labels, or all of them, best first and without the `__label__` prefix."""
        labels, probabilities = self._model.predict(text.replace("\n", " "), k=count)
        # fastText smooths probabilities, so a certain answer comes out just above 1.
        return [
            (label.removeprefix("__label__"), min(float(probability), 1.0))
            for label, probability in zip(labels, probabilities, strict=True)
        ]


def revision(location: str) -> str:
    """A hash of the model's content, so that moving the file changes nothing and replacing it does."""
    return file_digest(_file(location))[:20]


def load(location: str) -> FastTextModel:
    """Loads a model once in each process, and again if its file has been replaced."""
    path = _file(location)
    return _load(path, path.stat().st_mtime_ns)


def require_label(location: str, label: str) -> str:
    """The label as `predict` spells it."""
    labels, label = load(location).labels, label.removeprefix("__label__")
    if label not in labels:
        raise UserError(f"filtered.fasttext_label is {label}, but the model's labels are {', '.join(labels[:10])}")
    return label


def _file(location: str) -> Path:
    return Path(location) if Path(location).is_file() else _download(location)


@cache
def _load(path: Path, _modified: int) -> FastTextModel:
    import fasttext

    try:
        model = FastTextModel(fasttext.load_model(str(path)))
        model.predict("Word vectors load as well, but cannot predict.")
    except (ValueError, MemoryError) as error:
        raise UserError(f"{path} is not a fastText classifier") from error
    return model


def _download(location: str) -> Path:
    hub_id = _HUB_ID.fullmatch(location)
    if hub_id is None or hub_id["repository"].endswith(_SUFFIXES):
        raise UserError(f"the fastText model {location} is neither a file nor a hub id such as cis-lmu/glotlid")
    with hub_errors_explained(f"the fastText model {location} is not a file"):
        return hub_file(hub_id["repository"], hub_id["file"] or "model.bin")
