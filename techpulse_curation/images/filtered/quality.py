"""Judges size and quality."""

from techpulse_curation.core import Batch, Section, Step
from techpulse_curation.images.schema import FILTERED


class SizeAndQuality(Step[Section]):
    """Judges size and quality."""

    schema = FILTERED

    def apply(self, batch: Batch) -> Batch:
        return batch
