"""NVIDIA's domain and quality classifiers, through NeMo Curator's own classes, in this process and without Ray."""

import logging
import sys
from collections.abc import Sequence
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from typing import Any, Self
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.errors import MissingExtra, UserError, first_line
from techpulse_curation.models.checkpoints import Checkpoint
from techpulse_curation.store import Device
from techpulse_curation.text.classified.labels import DOMAINS, GRADES
from techpulse_curation.text.classified.predictions import Predictions, Scores
from techpulse_curation.text.classified.settings import ClassifiedSettings

# Curator pads every document to the model's full length, in Python lists, before it sorts them.
_DOCUMENTS_AT_ONCE = 4096


def require_curator() -> None:
    if find_spec("nemo_curator") is None:
        raise MissingExtra('classified.model nemo needs NeMo Curator, which runs on Linux: pip install ".[curator]"')


@dataclass(frozen=True)
class NemoClassifier:
    domain: Checkpoint
    quality: Checkpoint
    batch_size: int
    device: Device

    @classmethod
    def named_in(cls, recipe: ClassifiedSettings, device: Device) -> Self:
        checkpoints = Checkpoint.at(recipe.nemo_domain_model), Checkpoint.at(recipe.nemo_quality_model)
        return cls(*checkpoints, recipe.nemo_batch_size, device)

    def revisions(self) -> dict[str, str]:
        return {"nemo_domain": self.domain.revision, "nemo_quality": self.quality.revision, "device": self.device}

    def predict(self, documents: pa.Table) -> Predictions:
        from techpulse_curation.text.markup import Keep, without_markup  # Numba is slow to import.

        texts = without_markup(documents["text"], Keep.BLOCKS)
        domains = self._probabilities("DomainClassifier", self.domain, DOMAINS, texts)
        grades = self._probabilities("QualityClassifier", self.quality, tuple(GRADES), texts)
        return Predictions(domains, np.array(list(GRADES))[grades.argmax(axis=1)], grades @ list(GRADES.values()))

    def _probabilities(self, name: str, checkpoint: Checkpoint, labels: Sequence[str], texts: pa.Array) -> Scores:
        import torch
        from nemo_curator.tasks import DocumentBatch

        tokenizer, model = _load(name, checkpoint, self.batch_size, self.device)
        if sorted(model.labels) != sorted(labels):
            raise UserError(f"{checkpoint.location} is no checkpoint of {name}: it has the label {model.labels[0]}")
        rows = []
        for start in range(0, len(texts), _DOCUMENTS_AT_ONCE):
            openings = pc.utf8_slice_codeunits(texts.slice(start, _DOCUMENTS_AT_ONCE), 0, tokenizer.max_chars)
            batch = DocumentBatch(dataset_name=name, data=pa.table({"text": openings}))
            try:
                rows += model.process(tokenizer.process(batch)).to_pandas()["probabilities"].tolist()
            except torch.OutOfMemoryError as error:
                raise UserError("the GPU ran out of memory; lower classified.nemo_batch_size") from error
        return np.array(rows)[:, [model.labels.index(label) for label in labels]]


@lru_cache(maxsize=2)
def _load(name: str, checkpoint: Checkpoint, batch_size: int, device: Device) -> tuple[Any, Any]:
    """A classifier's tokenizer stage and model stage, set up once in each worker."""
    require_curator()
    from nemo_curator.stages.text import classifiers
    from nemo_curator.stages.text.classifiers.base import Deberta
    from safetensors import SafetensorError

    if device == "cpu":
        logging.getLogger(__name__).warning("%s runs on the CPU, which is only fast enough for a sample", name)
    classifier = getattr(classifiers, name)(
        score_field="probabilities",
        model_inference_batch_size=batch_size,
        sort_by_length=True,
        autocast=device == "cuda",
    )
    tokenizer, model = classifier.decompose()
    tokenizer.model_identifier = model.model_identifier = str(checkpoint.fetch())
    # Curator moves its model to CUDA whether or not there is any.
    placement = nullcontext() if device == "cuda" else patch.object(Deberta, "cuda", Deberta.cpu)
    with placement, redirect_stdout(sys.stderr):
        try:
            tokenizer.setup()
            model.setup()
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
            raise UserError(f"{name} cannot load {checkpoint.location}: {first_line(error)}") from error
    return tokenizer, model
