"""The step of `synthetic`. Its ledger has a row for each exported document and kind of sample."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice

import pyarrow.compute as pc

from techpulse_curation.core import Batch, Check, Finding, Job, Reason, Step, Subject, Task, Work, terms
from techpulse_curation.core.work import then
from techpulse_curation.engine.accounting import balance
from techpulse_curation.engine.progress import counted
from techpulse_curation.models.endpoint_settings import check_request_options
from techpulse_curation.models.replies import FOR_SAMPLES, Replies, ReplyFolder
from techpulse_curation.publish.dataset import DatasetFolder
from techpulse_curation.publish.validation import EXPORT_VALID
from techpulse_curation.store import Manifest, Rule, Shard, StoredFile, fingerprint
from techpulse_curation.store.ledger import OVER_BUDGET, UNANSWERED
from techpulse_curation.store.tombstones import require_finished_takedowns
from techpulse_curation.text.filtered.steps import REDACTIONS
from techpulse_curation.text.schema import SAMPLES
from techpulse_curation.text.synthetic.files import describe, with_data_file
from techpulse_curation.text.synthetic.settings import KEY_PREFIX, Safeguards, SyntheticSettings
from techpulse_curation.text.synthetic.templates import read_templates

_ROWS_IN_A_SHARD = 10_000


def _unaccounted(subject: Subject) -> Finding:
    job, tally = subject.job, subject.manifest.tally
    due, rows = len(job.settings.kinds) * job.current(job.stage.inputs[0]).tally.documents_out, tally.documents_in
    return Finding([f"{due} samples were due, but the ledger has {rows} rows"] * (rows != due), balance(due, tally))


def _out_of_budget(subject: Subject) -> Finding:
    left = subject.manifest.tally.reasons.get(OVER_BUDGET, 0)
    ledgers = subject.job.store.ledgers(subject.manifest, ["signals.tokens"])
    tokens = sum(pc.sum(each.flatten().column(0).cast("int64")).as_py() or 0 for each in ledgers if each.num_columns)
    budget = subject.job.settings.model_dump(include={"max_tokens", "max_requests"}, exclude_none=True)
    return Finding(
        [f"the budget stopped synthetic {left:,} samples before the end; raise it to go on"] * bool(left),
        {"samples_not_reached": left, "samples_not_reached_at_most": 0, "tokens": tokens} | budget,
    )


def _unanswered(subject: Subject) -> Finding:
    count = subject.manifest.tally.reasons.get(UNANSWERED, 0)
    return Finding(
        [f"{count:,} requests of synthetic got no answer; `techpulse refresh` asks again"] * bool(count),
        {"unanswered": count, "unanswered_at_most": 0},
    )


class WriteSamples(Step[SyntheticSettings]):
    """Has a model write fine-tuning samples, if the crawl's recipe names an endpoint."""

    revision = 4
    switch = "endpoint"
    schema = SAMPLES
    is_source = makes_parts = writes_dataset = True
    checks = (
        Check("all_accounted_for", "Each document has a row for each kind of sample.", _unaccounted, blocking=True),
        Check("within_budget", "The budget reached every document.", _out_of_budget),
        Check("all_answered", "The endpoint answered every request.", _unanswered),
        EXPORT_VALID,
    )
    signals = terms(
        kind="The kind of sample.",
        tokens="The tokens that its requests and replies took.",
        score="What the judge or the reward model gave it.",
    )
    reasons = terms(
        over_budget=Reason("The budget was spent before it was asked for.", "max_requests", "max_tokens"),
        request_failed=Reason("The server rejected the request."),
        refused=Reason("The model or its filter declined."),
        unanswered=Reason("The fault was the server's, and the next run asks again."),
        cut_off=Reason("The reply reached its limit of tokens.", "request_options"),
        malformed_reply=Reason("The reply is not the JSON that was asked for.", "prompts"),
        ungrounded=Reason("None of its entities is in the article."),
        low_score=Reason("The judge or the reward model scored it too low.", "min_score"),
        not_scored=Reason("The judge or the reward model gave no score.", "judge_model", "reward_model"),
        contaminated=Reason("It quotes an item of the crawl's `filtered.benchmarks`."),
        exact_duplicate=Reason("An earlier sample of the crawl has the same words."),
        near_duplicate=Reason("Its word 5-grams have a Jaccard index of 0.8 with an earlier sample's."),
    )
    edits = REDACTIONS

    @property
    def safeguards(self) -> Safeguards:
        return Safeguards.model_validate(self.job.recipe["filtered"], from_attributes=True)

    def sources(self) -> Sequence[Manifest]:
        return [self.job.current(self.job.stage.inputs[0])]

    def inputs(self) -> dict[str, str]:
        (export,) = self.sources()
        return {export.origin.asset: export.digest, "filtered's safeguards": fingerprint(self.safeguards.essential())}

    def files(self) -> dict[str, str]:
        return self.safeguards.benchmark_digests()

    def models(self) -> dict[str, str]:
        return {f"prompt for {name}": template.version for name, template in read_templates(self.settings).items()}

    def rules(self) -> Sequence[Rule]:
        return self.settings.rules()

    def rehearse(self) -> None:
        super().rehearse()
        check_request_options(self.settings.request_options, KEY_PREFIX)

    def plan(self, work: Work, tasks: Sequence[Task]) -> list[Task]:
        """One task, since only one process can keep to one rate and one budget. The cached replies resume it."""
        self.rehearse()
        require_finished_takedowns(self.store)
        return [partial(self._write, DatasetFolder(self.store, work.folder), *self.sources())]

    def revise(self, work: Work, stored: Manifest, tasks: Sequence[Task]) -> Sequence[Task]:
        folder = DatasetFolder(self.store, work.folder)
        return [then(task, partial(with_data_file, folder, number)) for number, task in enumerate(tasks)]

    def finish(self, work: Work, shards: Sequence[Shard]) -> list[StoredFile]:
        return describe(work, shards)

    @classmethod
    def clear_cache(cls, job: Job, ids: Collection[str] | None) -> None:
        ReplyFolder(job.store, FOR_SAMPLES, job.crawl).clear(ids, about=job.stage.inputs[0])

    def _write(self, folder: DatasetFolder, export: Manifest) -> Iterator[Batch]:
        from techpulse_curation.models.endpoint import Endpoint
        from techpulse_curation.text.synthetic.budget import written_within_budget
        from techpulse_curation.text.synthetic.drafts import SampleDraft, SampleWriter
        from techpulse_curation.text.synthetic.screening import SampleJudge

        settings, templates = self.settings, read_templates(self.settings)
        judge = SampleJudge(settings, self.safeguards, templates)
        replies = Replies(ReplyFolder(self.store, FOR_SAMPLES, self.job.crawl), Endpoint(settings, KEY_PREFIX))
        writer = SampleWriter(settings, templates, replies)
        documents = (row for table in self.store.documents(export) for row in table.to_pylist())
        blank = (SampleDraft(document, kind) for document in documents for kind in settings.kinds)
        with closing(written_within_budget(blank, writer)) as written:
            drafts = counted(written, export.tally.documents_out * len(settings.kinds))
            for number, batch in enumerate(iter(lambda: list(islice(drafts, _ROWS_IN_A_SHARD)), [])):
                yield with_data_file(folder, number, judge.verdicts(batch))
