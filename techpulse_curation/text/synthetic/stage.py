"""`synthetic`: one ledger row for each exported document and kind of sample."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from techpulse_curation.engine.progress import task_progress
from techpulse_curation.engine.stage import Stage
from techpulse_curation.core import Task
from techpulse_curation.core import Work
from techpulse_curation.core.work import Item
from techpulse_curation.errors import UserError
from techpulse_curation.publish.dataset import DatasetFolder
from techpulse_curation.core import Batch
from techpulse_curation.store.manifest import Manifest, Origin, Shard, StoredFile, fingerprint
from techpulse_curation.text.schema import SAMPLES
from techpulse_curation.store.tombstones import require_finished_takedowns
from techpulse_curation.text.benchmarks import benchmark_digest
from techpulse_curation.text.synthetic.files import describe, with_data_file
from techpulse_curation.text.synthetic.recipe import Safeguards, SyntheticRecipe, check_request_options
from techpulse_curation.text.synthetic.replies import UNANSWERED, Replies
from techpulse_curation.text.synthetic.templates import read_templates

_ROWS_IN_A_SHARD = 10_000


@dataclass(frozen=True)
class SyntheticStage(Stage[SyntheticRecipe]):
    """It has no `upstream`, because its rows are not the export's documents but samples made from them."""

    name = "synthetic"
    upstream = None
    schema = SAMPLES
    code_version = 3

    safeguards: Safeguards = field(default_factory=Safeguards)

    def other_inputs(self) -> dict[str, str]:
        guards = self.safeguards
        benchmarks = [benchmark_digest(location) for location in guards.benchmarks]
        return {
            "exported": self._export().digest,
            "filtered's safeguards": fingerprint(guards.model_dump(mode="json") | {"benchmarks": benchmarks}),
        }

    def models(self) -> dict[str, str]:
        return {f"prompt for {name}": template.version for name, template in read_templates(self.recipe).items()}

    def origin(self, upstream: Manifest | None) -> Origin:
        """A version with requests that got no answer is never up to date. The next asks for those alone."""
        current = self.store.current(self.name, self.crawl)
        attempt = current.origin.attempt + (UNANSWERED in current.tally.reasons) if current else 0
        return super().origin(upstream).model_copy(update={"attempt": attempt})

    def rehearse(self) -> None:
        super().rehearse()
        check_request_options(self.recipe.request_options)

    def input_bytes(self, upstream: Manifest | None) -> int:
        return self._export().tally.bytes_out

    def plan(self, work: Work) -> list[Task]:
        """One task, since only one process can keep to one rate and one budget. The cached replies resume it."""
        if not self.recipe.endpoint:
            raise UserError("no samples can be made without synthetic.endpoint")
        self.rehearse()
        require_finished_takedowns(self.store)
        export = self._export()
        if export.digest != work.origin.inputs["exported"]:
            raise UserError(f"another run changed exported of crawl {self.crawl} meanwhile; run again")
        return [partial(self._write, DatasetFolder(self.store, work.folder), export)]

    def finish(self, work: Work, shards: Sequence[Shard]) -> list[StoredFile]:
        return describe(work, shards)

    def _export(self) -> Manifest:
        if manifest := self.store.current("exported", self.crawl):
            return manifest
        raise UserError(f"{self.name} of crawl {self.crawl} needs exported; materialize that first")

    def _write(self, folder: DatasetFolder, export: Manifest) -> Iterator[Batch]:
        from techpulse_curation.models.endpoint import Endpoint
        from techpulse_curation.text.synthetic.budget import written_within_budget
        from techpulse_curation.text.synthetic.drafts import SampleDraft, SampleWriter
        from techpulse_curation.text.synthetic.screening import SampleJudge

        recipe, templates = self.recipe, read_templates(self.recipe)
        screen = SampleJudge(recipe, self.safeguards, templates)
        writer = SampleWriter(recipe, templates, Replies(self.store, self.crawl, Endpoint(recipe)))
        documents = (row for table in self.store.documents(export) for row in table.to_pylist())
        blank = (SampleDraft(document, kind) for document in documents for kind in recipe.kinds)
        with closing(written_within_budget(blank, writer)) as written:
            drafts = _counted(written, export.tally.documents_out * len(recipe.kinds))
            for number, batch in enumerate(iter(lambda: list(islice(drafts, _ROWS_IN_A_SHARD)), [])):
                yield with_data_file(folder, number, screen.verdicts(batch))


def _counted(items: Iterator[Item], total: int) -> Iterator[Item]:
    report = task_progress.get()
    report(0, total)
    for done, item in enumerate(items, 1):
        report(done, total)
        yield item
