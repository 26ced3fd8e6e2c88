"""What other thresholds would drop or keep, from stored signals alone. Nothing is written."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.core import Job
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.core.rules import Rules
from techpulse_curation.engine.freshness import Staleness, differing, why_stale
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.ledgers import Ledgers, open_ledgers, quoted, with_signals
from techpulse_curation.lineage.results import Result
from techpulse_curation.lineage.verdicts import change_words, failed_rules, sample_lines
from techpulse_curation.pipelines import DEFAULT, crawl_keys, crawl_pipelines
from techpulse_curation.pipelines.request import Request
from techpulse_curation.pipelines.settings import owner
from techpulse_curation.store import Manifest, Row, Rule, Storage
from techpulse_curation.store.ledger import nonzero_by_document, reasons_beyond
from techpulse_curation.store.rules import apply_rules

SAMPLES = 5


@dataclass(frozen=True)
class Forecast:
    """About one asset. A verdict is new for a document that the asset has seen and would see again."""

    changes: dict[str, Any] = field(default_factory=dict)
    """For each key, its value `before` and `after`."""
    needs_recomputing: str | None = None
    """Why stored signals cannot tell. There are then no counts."""
    newly_dropped: int | None = None
    newly_kept: int | None = None
    kept_before: int | None = None
    kept_after: int | None = None
    """Not counting the `unjudged`."""
    unjudged: int | None = None
    """Documents that an earlier asset would newly keep, and for which this one has no signals."""
    reasons: dict[str, int] = field(default_factory=dict)
    """Of the newly dropped."""
    dropped_samples: list[Row] = field(default_factory=list)
    kept_samples: list[Row] = field(default_factory=list)


@dataclass(frozen=True)
class Forecasts(Result):
    assets: dict[str, Forecast]

    def __getitem__(self, asset: str) -> Forecast:
        return self.assets[asset]

    def as_json(self) -> Row:
        return {asset: asdict(forecast) for asset, forecast in self.assets.items()}

    def lines(self) -> Iterator[str]:
        for asset, forecast in self.assets.items():
            yield f"{asset}: {', '.join(change_words(forecast.changes)) or 'no change'}"
            if forecast.needs_recomputing:
                yield f"  Stored signals cannot tell. This needs recomputing: {forecast.needs_recomputing}."
                continue
            yield f"  would keep {forecast.kept_after:,}, where it now keeps {forecast.kept_before:,}"
            if forecast.unjudged:
                yield f"  up to {forecast.unjudged:,} more would reach it, and only a run can judge those"
            reasons = ", ".join(f"{reason} {count:,}" for reason, count in forecast.reasons.items())
            yield f"  newly dropped: {forecast.newly_dropped:,}" + (f" ({reasons})" if reasons else "")
            yield from sample_lines(forecast.dropped_samples, "")
            yield f"  newly kept: {forecast.newly_kept:,}"
            yield from sample_lines(forecast.kept_samples, "was ")


def whatif(store: Storage, key: str, request: Request) -> Forecasts:
    """A forecast for each asset that the request names or changes."""
    pipeline = next((each for each in map(owner, request.changes) if each in crawl_pipelines()), DEFAULT)
    request.refuse_keys_beyond([pipeline])
    crawl = request.applied_to(store, pipeline, crawl_keys(store, key)[0])
    named = _named_assets(store, crawl, request)
    forecasts: dict[str, Forecast] = {}
    obstacle, other_documents, arrivals = None, False, 0
    with open_ledgers(store) as ledgers:
        ledgers.run("CREATE TABLE gone (id VARCHAR)")
        for asset in pipeline.until(named[-1]):
            job, manifest = crawl.job(asset, store), store.current(asset, key)
            if manifest is None:
                raise UserError(f"{asset} has not been materialized for crawl {key}, so it has no signals to try")
            changes = _changes(job, manifest)
            if cause := obstacle or _obstacle(crawl, job, manifest, other_documents):
                forecasts[asset] = Forecast(changes, cause)
                obstacle = obstacle or f"it follows {asset}, where {cause}"
            elif asset in named or changes or other_documents:
                forecasts[asset] = forecast = replace(
                    _forecast(ledgers, manifest, job.rules()), changes=changes, unjudged=arrivals
                )
                arrivals += forecast.newly_kept or 0
                other_documents |= bool(forecast.newly_dropped or forecast.newly_kept)
    return Forecasts({asset: forecasts[asset] for asset in named})


def _named_assets(store: Storage, crawl: Crawl, request: Request) -> list[str]:
    assets = crawl.pipeline.assets
    sections = {key.rpartition(".")[0].replace(".", "/") for key in request.changes}
    if others := sorted(sections - set(assets)):
        raise UserError(f"whatif tries the keys of {', '.join(assets)}, and not those of {others[0]}")
    stored = filter(None, (store.current(asset, crawl.key) for asset in assets if request.recipe is not None))
    sections |= {each.origin.asset for each in stored if _changes(crawl.job(each.origin.asset, store), each)}
    if not sections:
        raise UserError(f"nothing differs from the recipe of crawl {crawl.key}; name a threshold with --set")
    return [asset for asset in assets if asset in sections]


def _changes(job: Job, manifest: Manifest) -> dict[str, Any]:
    stored, after = job.stage.section.model_validate(manifest.origin.recipe), job.settings.model_dump(mode="json")
    before, keys = stored.model_dump(mode="json"), differing(stored.essential(), job.settings.essential())
    return {job.stage.key_prefix + key: {"before": before[key], "after": after[key]} for key in after if key in keys}


def _obstacle(crawl: Crawl, job: Job, manifest: Manifest, other_documents: bool) -> str | None:
    thresholds = {job.stage.key_prefix + key for key in job.stage.threshold_keys(job.settings)}
    if others := [key for key in _changes(job, manifest) if key not in thresholds]:
        return f"{', '.join(others)} {'changes' if len(others) == 1 else 'change'} what is computed"
    if other_documents and job.stage.has("compares_documents"):
        return "other documents would be compared with each other"
    if job.stage.upstream is None:  # Whether sources have changed is not asked: finding out can write to the store.
        return None
    staleness = why_stale(crawl.as_made(manifest).job(job.asset, job.store), manifest, deep=True)
    ledger = next(job.store.ledgers(manifest), pa.table({})).flatten()
    stored = [name.removeprefix("signals.") for name in ledger.column_names if name.startswith("signals.")]
    missing = sorted({rule.signal for rule in job.rules() if manifest.shards}.difference(stored))
    # An upgrade should not cost a run before a threshold can be tried.
    if staleness and (missing or staleness != Staleness(code=True)):
        return f"the stored version is stale ({staleness})"
    for step in (step for step in job.steps if isinstance(step, Rules)):
        if missing:
            step.check_names(stored)
        elif others := step.read_otherwise(manifest):
            return f"the column {others[0]} is stored for another kind of rule"
    return f"no rule has read the column {missing[0]} yet, so it is not stored as a signal" if missing else None


def _forecast(ledgers: Ledgers, manifest: Manifest, rules: Sequence[Rule]) -> Forecast:
    """Adds the newly dropped to the table `gone`, and leaves out those that are in it."""
    table, gone = quoted(manifest.origin.asset), ledgers.table("FROM gone")["id"].cast(pa.string())

    def batches(*columns: str) -> Iterator[pa.Table]:
        return (
            each.filter(pc.invert(pc.is_in(each["id"], gone))) for each in ledgers.batches(manifest, ["id", *columns])
        )

    def values(signal: str) -> list[pa.Array]:
        return [each[f"signals.{signal}"].combine_chunks() for each in batches(f"signals.{signal}") if len(each)]

    rules = [rule.cut_among(values(rule.signal)) if rule.top else rule for rule in rules]
    signals = sorted({f"signals.{rule.signal}" for rule in (*manifest.rules, *rules)})
    for batch in batches("source_id", "url", "crawl", "reasons", *signals):
        ledgers.append(
            manifest.origin.asset, batch.append_column("new_reasons", _judged_again(batch, manifest.rules, rules))
        )
    dropped = f"FROM {table} WHERE reasons = [] AND new_reasons != []"
    kept = f"FROM {table} WHERE reasons != [] AND new_reasons = []"
    ledgers.run(f"INSERT INTO gone SELECT id {dropped}")
    reasons = f"SELECT reason, count(*) AS n FROM (SELECT unnest(new_reasons) AS reason {dropped}) GROUP BY reason"
    # Ids are hashes, so the first few are a fair sample.
    sample = f"ORDER BY id LIMIT {SAMPLES}"
    return Forecast(
        newly_dropped=ledgers.count(dropped),
        newly_kept=ledgers.count(kept),
        kept_after=ledgers.count(f"FROM {table} WHERE new_reasons = []"),
        kept_before=manifest.tally.documents_out,
        reasons=ledgers.counts(f"{reasons} ORDER BY n DESC, reason"),
        dropped_samples=[_sample(row, row["new_reasons"], rules) for row in ledgers.rows(f"{dropped} {sample}")],
        kept_samples=[_sample(row, row["reasons"], manifest.rules) for row in ledgers.rows(f"{kept} {sample}")],
    )


def _judged_again(batch: pa.Table, old_rules: Sequence[Rule], new_rules: Sequence[Rule]) -> pa.Array:
    """Each document's reasons under the new rules. Those that no old rule accounts for, such as `opt_out`, stay."""
    if not batch.num_rows:
        return batch["reasons"]
    reasons = apply_rules(
        new_rules, {rule.signal: batch[f"signals.{rule.signal}"].combine_chunks() for rule in new_rules}
    )
    for reason, stored in reasons_beyond(batch, old_rules).items():
        reasons[reason] = reasons.get(reason, False) | stored
    return pa.ListArray.from_arrays(*nonzero_by_document(reasons, batch.num_rows)[:2])


def _sample(row: Row, reasons: list[str], rules: Sequence[Rule]) -> Row:
    """With the reasons that the document would gain, or lose."""
    judged = with_signals(row) | {"reasons": reasons}
    shown = {name: judged[name] for name in ("id", "source_id", "url", "crawl", "reasons")}
    return shown | {"failed_rules": failed_rules(rules, judged)}
