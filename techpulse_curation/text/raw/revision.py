"""Takes documents out of `raw` without reading its sources, which may be gone."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial

from techpulse_curation.core.section import Section
from techpulse_curation.engine.revision import Revision, to_revise, verdicts_without
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.stage import Stage
from techpulse_curation.core import Task
from techpulse_curation.core import Work
from techpulse_curation.store import schema
from techpulse_curation.core import Batch
from techpulse_curation.store.manifest import Shard
from techpulse_curation.store.storage import Storage


def without_documents(store: Storage, runner: Runner, crawl: str, ids: Collection[str]) -> None:
    if stored := to_revise(store, _Revision.name, crawl, ids):
        runner.run(_Revision(store, crawl, Section(), stored=stored, ids=frozenset(ids)))


@dataclass(frozen=True)
class _Revision(Revision, Stage[Section]):
    name = "raw"
    upstream = None
    schema = schema.RAW
    screens_takedowns = True

    def plan(self, work: Work) -> list[Task]:
        return [partial(_rewrite, self.store, shard, self.ids) for shard in self.stored.shards]


def _rewrite(store: Storage, shard: Shard, ids: frozenset[str]) -> Iterator[Batch]:
    # File and position stay, because they say where the text still is.
    places = store.read_table(shard.ledger, ["file", "position"])
    verdicts = verdicts_without(store, shard, ids)
    yield replace(verdicts, evidence={**verdicts.evidence, "file": places["file"], "position": places["position"]})
