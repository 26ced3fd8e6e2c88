"""The check `up_to_date`: what it says of one asset of one partition."""

from dataclasses import dataclass
from typing import Any, Self

import dagster as dg

from techpulse_curation.core import Pipeline
from techpulse_curation.core.crawl import keys_of
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.status import Funnel, PartitionStatus, Statuses
from techpulse_curation.orchestration.markdown import inert

UP_TO_DATE = "up_to_date"
ABOUT = (
    "`techpulse status` calls the partition fresh. "
    "`techpulse refresh` brings crawls up to date, and `techpulse blend` a release."
)
_WORDS = {"fresh": "up to date", "stale": "stale", "missing": "not materialized", "unwanted": "not asked for"}


@dataclass(frozen=True)
class Standing:
    subject: str
    state: str
    cause: str | None = None

    @classmethod
    def of(cls, pipeline: Pipeline, asset: str, key: str, funnel: Funnel, otherwise: str = "unwanted") -> Self:
        subject, status = f"{asset} of {pipeline.partitions.removesuffix('s')} {key}", funnel.get(asset)
        return cls(subject, status.state, status.cause) if status else cls(subject, otherwise)

    def __str__(self) -> str:
        return f"{self.subject} is {_WORDS[self.state]}" + (f": {self.cause}" if self.cause else "")

    @property
    def metadata(self) -> dict[str, Any]:
        """For the partition's own page, which shows no checks."""
        return {"status": dg.MetadataValue.text(str(self))}

    @property
    def verdict(self) -> dict[str, Any]:
        """The arguments that a check's result within a run and its evaluation outside one have in common."""
        return {
            "check_name": UP_TO_DATE,
            "passed": self.state in ("fresh", "unwanted"),
            # It blocks nothing, but a mere warning would leave the asset green in the graph.
            "severity": dg.AssetCheckSeverity.ERROR,
            "description": inert(str(self)),
            "metadata": {"state": self.state} | ({"cause": self.cause} if self.cause else {}),
        }


def funnel_of(statuses: Statuses, pipeline: Pipeline, key: str) -> Funnel:
    """If `status` would refuse the partition, as for a damaged manifest, its message is the cause."""
    try:
        funnel = statuses.of(pipeline, key)
        is_stored = any(each.manifest for each in funnel.values())
        # A crawl that has only been through other pipelines lacks nothing.
        return funnel if is_stored or key in keys_of(statuses.store, pipeline) else {}
    except UserError as error:
        return {stage.asset: PartitionStatus(stage.asset, "stale", cause=str(error)) for stage in pipeline}
