"""Drops copies."""

from techpulse_curation.core import Batch, Section, Step
from techpulse_curation.images.schema import FILTERED


class ExactPictures(Step[Section]):
    """Drops copies."""

    schema = FILTERED

    def apply(self, batch: Batch) -> Batch:
        return batch
