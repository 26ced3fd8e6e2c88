"""Writes the dataset."""

from techpulse_curation.core import Batch, Section, Step
from techpulse_curation.images.schema import ANNOTATED


class WritePictures(Step[Section]):
    """Writes the dataset."""

    schema = ANNOTATED

    def apply(self, batch: Batch) -> Batch:
        return batch
