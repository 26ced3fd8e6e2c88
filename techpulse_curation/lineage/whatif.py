"""What other thresholds would drop or keep, from stored signals alone. Nothing is written."""

from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.engine.stage import Stage
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.explain import failed_rules
from techpulse_curation.lineage.ledgers import Ledgers, open_ledgers, with_signals
from techpulse_curation.stages.crawl import Crawl, Request
from techpulse_curation.stages.freshness import ONLY_CODE_CHANGED, why_stale
from techpulse_curation.store.assets import ASSETS, assets_until
from techpulse_curation.store.crawls import crawl_keys
from techpulse_curation.store.ledger import nonzero_by_document
from techpulse_curation.store.manifest import Manifest
from techpulse_curation.store.rows import Row
from techpulse_curation.store.rules import Mask, Rule, apply_rules
from techpulse_curation.store.storage import Storage

SAMPLES = 5

# Templates and duplicates are found by comparing documents, so one document more or less can change any verdict.
_COMPARES_DOCUMENTS = ("extracted", "deduped")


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


def whatif(store: Storage, key: str, request: Request) -> dict[str, Forecast]:
    """A forecast for each asset that the request names or changes."""
    crawl = request.applied_to(store, crawl_keys(store, key)[0])
    named = _named_assets(store, crawl, request)
    forecasts: dict[str, Forecast] = {}
    obstacle = None
    other_documents = False
    arrivals = 0
    with open_ledgers(store) as ledgers:
        ledgers.run("CREATE TABLE gone (id VARCHAR)")
        for asset in assets_until(named[-1]):
            stage, manifest = crawl.stage(asset, store), _stored(store, asset, key)
            changes = _changes(stage, manifest)
            cause = obstacle or _obstacle(stage, manifest, other_documents)
            if cause:
                forecasts[asset] = Forecast(changes, cause)
                obstacle = obstacle or f"it follows {asset}, where {cause}"
            elif asset in named or changes or other_documents:
                forecasts[asset] = forecast = _forecast(ledgers, manifest, stage.recipe.rules(), changes, arrivals)
                arrivals += forecast.newly_kept or 0
                other_documents |= bool(forecast.newly_dropped or forecast.newly_kept)
    return {asset: forecasts[asset] for asset in named}


def _named_assets(store: Storage, crawl: Crawl, request: Request) -> list[str]:
    sections = {key.partition(".")[0] for key in request.changes}
    if others := sorted(sections - set(ASSETS)):
        raise UserError(f"whatif tries the keys of {', '.join(ASSETS)}, and not those of {others[0]}")
    stored = filter(None, (store.current(asset, crawl.key) for asset in ASSETS if request.recipe is not None))
    sections |= {each.origin.asset for each in stored if _changes(crawl.stage(each.origin.asset, store), each)}
    if not sections:
        raise UserError(f"nothing differs from the recipe of crawl {crawl.key}; try --set filtered.min_words=80")
    return [asset for asset in ASSETS if asset in sections]


def _stored(store: Storage, asset: str, key: str) -> Manifest:
    if manifest := store.current(asset, key):
        return manifest
    raise UserError(f"{asset} has not been materialized for crawl {key}, so it has no signals to try")


def _changes(stage: Stage[Any], manifest: Manifest) -> dict[str, Any]:
    before, after = manifest.origin.recipe, stage.recipe.model_dump(mode="json")
    return {
        f"{stage.name}.{key}": {"before": before.get(key), "after": value}
        for key, value in after.items()
        if before.get(key) != value
    }


def _obstacle(stage: Stage[Any], manifest: Manifest, other_documents: bool) -> str | None:
    thresholds = {f"{stage.name}.{key}" for key in stage.recipe.threshold_keys()}
    if others := [key for key in _changes(stage, manifest) if key not in thresholds]:
        return f"{', '.join(others)} {'changes' if len(others) == 1 else 'change'} what is computed"
    if other_documents and stage.name in _COMPARES_DOCUMENTS:
        return "other documents would be compared with each other"
    if stage.upstream is None:  # Whether sources have changed is not asked: finding out can write to the store.
        return None
    as_stored = replace(stage, recipe=type(stage.recipe).model_validate(manifest.origin.recipe))
    cause = why_stale(as_stored, manifest)
    if cause == ONLY_CODE_CHANGED and _has_signals_for(stage, manifest):
        return None  # An upgrade should not cost a run before a threshold can be tried.
    return cause and f"the stored version is stale ({cause})"


def _has_signals_for(stage: Stage[Any], manifest: Manifest) -> bool:
    needed = {f"signals.{rule.signal}" for rule in stage.recipe.rules()}
    ledgers = islice(stage.store.ledgers(manifest), 1)
    return all(needed <= set(ledger.flatten().column_names) for ledger in ledgers)


def _forecast(
    ledgers: Ledgers, manifest: Manifest, rules: tuple[Rule, ...], changes: dict[str, Any], arrivals: int
) -> Forecast:
    """Adds the newly dropped to the table `gone`, and leaves out those that are in it."""
    table = manifest.origin.asset
    signals = sorted({f"signals.{rule.signal}" for rule in (*manifest.rules, *rules)})
    for batch in ledgers.batches(manifest, ["id", "source_id", "url", "crawl", "reasons", *signals]):
        ledgers.append(table, batch.append_column("new_reasons", _judged_again(batch, manifest.rules, rules)))
    ledgers.run(f"DELETE FROM {table} WHERE id IN (FROM gone)")

    dropped = f"FROM {table} WHERE reasons = [] AND new_reasons != []"
    kept = f"FROM {table} WHERE reasons != [] AND new_reasons = []"
    ledgers.run(f"INSERT INTO gone SELECT id {dropped}")
    reasons = f"SELECT reason, count(*) AS n FROM (SELECT unnest(new_reasons) AS reason {dropped}) GROUP BY reason"
    # Ids are hashes, so the first few are a fair sample.
    sample = f"ORDER BY id LIMIT {SAMPLES}"
    return Forecast(
        changes,
        newly_dropped=ledgers.count(dropped),
        newly_kept=ledgers.count(kept),
        kept_after=ledgers.count(f"FROM {table} WHERE new_reasons = []"),
        kept_before=manifest.tally.documents_out,
        unjudged=arrivals,
        reasons=ledgers.counts(f"{reasons} ORDER BY n DESC, reason"),
        dropped_samples=[_sample(row, row["new_reasons"], rules) for row in ledgers.rows(f"{dropped} {sample}")],
        kept_samples=[_sample(row, row["reasons"], manifest.rules) for row in ledgers.rows(f"{kept} {sample}")],
    )


def _judged_again(batch: pa.Table, old_rules: tuple[Rule, ...], new_rules: tuple[Rule, ...]) -> pa.Array:
    """Each document's reasons under the new rules. Those that no old rule accounts for, such as `opt_out`, stay."""
    if not batch.num_rows:
        return batch["reasons"]
    signals = {rule.signal: batch[f"signals.{rule.signal}"].combine_chunks() for rule in (*old_rules, *new_rules)}
    by_old_rules, reasons = apply_rules(old_rules, signals), apply_rules(new_rules, signals)
    for reason, stored in _masks(batch["reasons"].combine_chunks()).items():
        reasons[reason] = reasons.get(reason, False) | (stored & ~by_old_rules.get(reason, np.False_))
    offsets, names, _ = nonzero_by_document(reasons, batch.num_rows)
    return pa.ListArray.from_arrays(offsets, names)


def _masks(reasons: pa.ListArray) -> dict[str, Mask]:
    names, documents = reasons.flatten(), np.asarray(pc.list_parent_indices(reasons))
    everyone = np.arange(len(reasons))
    return {name: np.isin(everyone, documents[np.asarray(pc.equal(names, name))]) for name in names.unique().tolist()}


def _sample(row: Row, reasons: list[str], rules: tuple[Rule, ...]) -> Row:
    """With the reasons that the document would gain, or lose."""
    judged = with_signals(row) | {"reasons": reasons}
    shown = {name: judged[name] for name in ("id", "source_id", "url", "crawl", "reasons")}
    return shown | {"failed_rules": failed_rules(rules, judged)}
