"""Takes the samples of some documents out of a partition, without an endpoint."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial

from techpulse_curation.engine.revision import Revision, to_revise, verdicts_without
from techpulse_curation.engine.runner import Runner
from techpulse_curation.core import Task
from techpulse_curation.core import Work
from techpulse_curation.publish.dataset import DatasetFolder
from techpulse_curation.core import Batch
from techpulse_curation.store.manifest import Manifest, Shard
from techpulse_curation.store.storage import Storage
from techpulse_curation.text.synthetic.files import with_data_file
from techpulse_curation.text.synthetic.recipe import SyntheticRecipe
from techpulse_curation.text.synthetic.stage import SyntheticStage


def without_documents(store: Storage, runner: Runner, crawl: str, ids: Collection[str]) -> Manifest | None:
    """Commits the partition less the samples of these documents. None if there was nothing to do.

    It reads only the partition, which then shows as stale once the export is rewritten.
    """
    if (stored := to_revise(store, SyntheticStage.name, crawl, ids)) is None:
        return None
    recipe = SyntheticRecipe.model_validate(stored.origin.recipe)
    return runner.run(_Revision(store, crawl, recipe, stored=stored, ids=frozenset(ids))).manifest


@dataclass(frozen=True)
class _Revision(Revision, SyntheticStage):
    def plan(self, work: Work) -> list[Task]:
        folder = DatasetFolder(self.store, work.folder)
        return [partial(_rewrite, folder, number, shard, self.ids) for number, shard in enumerate(self.stored.shards)]


def _rewrite(folder: DatasetFolder, number: int, shard: Shard, ids: frozenset[str]) -> Iterator[Batch]:
    yield with_data_file(folder, number, verdicts_without(folder.store, shard, ids))
