"""Takes documents out of a release, without choosing or shuffling again."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from techpulse_curation.engine.revision import Revision, to_revise, verdicts_without
from techpulse_curation.engine.runner import Runner
from techpulse_curation.core import Task
from techpulse_curation.core import Work
from techpulse_curation.publish.dataset import DatasetFolder
from techpulse_curation.publish.formats import TOKENIZER
from techpulse_curation.releases.files import describe, with_files
from techpulse_curation.releases.recipe import BlendedRecipe
from techpulse_curation.releases.report import FileFormat, ReleaseReport
from techpulse_curation.releases.stage import BlendedStage
from techpulse_curation.core import Batch
from techpulse_curation.store.manifest import Manifest, Shard, StoredFile
from techpulse_curation.store.storage import Storage


def without_documents(store: Storage, runner: Runner, name: str, ids: Collection[str]) -> Manifest | None:
    """Commits the release less these documents and the samples made from them. None if there was nothing to do.

    It reads only the release, which stays pinned to its old sources and so shows as stale once they are rewritten.
    """
    if (stored := to_revise(store, BlendedStage.name, name, ids)) is None:
        return None
    recipe = BlendedRecipe.model_validate(stored.origin.recipe)
    return runner.run(_Revision(store, name, recipe, stored=stored, ids=frozenset(ids))).manifest


@dataclass(frozen=True)
class _Revision(Revision, BlendedStage):
    def plan(self, work: Work) -> list[Task]:
        folder, layout = DatasetFolder(self.store, work.folder), self._report(work).layout
        return [partial(_rewrite, folder, layout, shard, self.ids) for shard in self.stored.shards]

    def finish(self, work: Work, shards: Sequence[Shard]) -> list[StoredFile]:
        return describe(work, self._report(work), shards)

    def _report(self, work: Work) -> ReleaseReport:
        report = ReleaseReport.of(self.store, self.stored)
        layout = report.layout
        if tokenizer := layout.tokenizer:
            copy = DatasetFolder(self.store, work.folder).put(TOKENIZER, self.store.files.read(tokenizer.file.path))
            layout = layout.model_copy(update={"tokenizer": tokenizer.model_copy(update={"file": copy})})
        return report.model_copy(update={"layout": layout})


def _rewrite(folder: DatasetFolder, layout: FileFormat, shard: Shard, ids: frozenset[str]) -> Iterator[Batch]:
    verdicts = verdicts_without(folder.store, shard, ids)
    if shard.attachments:
        verdicts = with_files(folder, layout, PurePosixPath(shard.attachments[0].path).stem, verdicts)
    yield verdicts
