"""Chooses the caption."""

from techpulse_curation.core import Batch, Section, Step
from techpulse_curation.images.schema import ANNOTATED


class BestCaption(Step[Section]):
    """Chooses the caption."""

    schema = ANNOTATED

    def apply(self, batch: Batch) -> Batch:
        return batch.adding(
            {
                each.name: __import__("pyarrow").nulls(len(batch), each.type)
                for each in ANNOTATED
                if each.name not in batch.documents.column_names
            }
        )
