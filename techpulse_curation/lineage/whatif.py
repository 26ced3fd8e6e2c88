"""What other thresholds would drop or keep, from stored signals alone. Nothing is written."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from techpulse_curation.core import Job, Pipeline
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.core.rules import Rules
from techpulse_curation.engine.freshness import Staleness, differing, why_stale
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.batches import ReadBatches, ledger_batches
from techpulse_curation.lineage.forecaster import Forecaster, OnFlips
from techpulse_curation.lineage.forecasts import Forecast, Forecasts
from techpulse_curation.pipelines import crawl_pipelines, pipeline_asked, pipeline_keys
from techpulse_curation.pipelines.request import Request
from techpulse_curation.pipelines.settings import owner
from techpulse_curation.store import Manifest, Storage


def whatif(
    store: Storage, key: str | None, request: Request, read: ReadBatches | None = None, hear: OnFlips | None = None
) -> Forecasts:
    """A forecast for each asset that the request names or changes: in one crawl, or without a key, in all of them."""
    pipeline = _pipeline_meant(store, key, request)
    store, keys = store.cached(), pipeline_keys(store, pipeline, key)
    crawls = [request.applied_to(store, pipeline, each) for each in keys]
    if not (named := _named_assets(store, crawls, request)):
        subject = "any crawl" if key is None else f"crawl {key}"
        raise UserError(f"nothing differs from the recipe of {subject}; name a threshold with --set")
    by_crawl: dict[str, dict[str, Forecast]] = {}
    moved: dict[str, str] = {}
    for crawl in crawls:
        forecaster = Forecaster(store, read or partial(ledger_batches, store), hear)
        by_crawl[crawl.key] = dict(_forecasts(store, forecaster, crawl, named, moved))
    missing = [(asset, key) for key in keys for asset in named if asset not in by_crawl[key]]
    lacks = "{} has not been materialized for crawl {}, so it has no signals to try".format
    if unknown := [asset for asset in named if all((asset, key) in missing for key in keys)]:
        raise UserError(lacks(unknown[0], keys[0]))
    if key is not None:
        return Forecasts({asset: by_crawl[key][asset] for asset in named})
    totals = {
        asset: Forecast.total({key: each[asset] for key, each in by_crawl.items() if asset in each}) for asset in named
    }
    return Forecasts(totals, warnings=[lacks(*each) for each in missing])


def _pipeline_meant(store: Storage, key: str | None, request: Request) -> Pipeline:
    """That of the keys which are set, or else the first that the recipe names."""
    request.refuse_keys_beyond(crawl_pipelines())
    if len(changed := {owner(name).name: owner(name) for name in request.changes}) > 1:
        raise UserError(f"whatif tries one pipeline at a time, and these keys are of {' and '.join(changed)}")
    stated = [each for each in crawl_pipelines() if each in map(owner, request.recipe or ())]
    return [*changed.values(), *stated, pipeline_asked(store, None, key)][0]


def _forecasts(
    store: Storage, forecaster: Forecaster, crawl: Crawl, named: list[str], moved: dict[str, str]
) -> Iterator[tuple[str, Forecast]]:
    """As far as the crawl is stored. `moved` gathers each asset that may keep others, with the first such crawl."""
    obstacle, other_documents, arrivals = None, False, 0
    for asset in crawl.pipeline.until(named[-1]):
        job, manifest = crawl.job(asset, store), store.current(asset, crawl.key)
        if manifest is None:
            return
        changes, cause = _changes(job, manifest), obstacle or _obstacle(crawl, job, manifest, other_documents)
        if not cause and asset in moved and f"{asset}/{moved[asset]}" in manifest.origin.inputs:
            cause = f"it would be compared with other documents of crawl {moved[asset]}"
        if cause:
            yield asset, Forecast(changes, cause)
            obstacle = obstacle or f"it follows {asset}, where {cause}"
            moved.setdefault(asset, crawl.key)
        elif asset in named or changes or other_documents:
            forecast = replace(forecaster.forecast(manifest, job.rules()), changes=changes, unjudged=arrivals)
            yield asset, forecast
            arrivals += forecast.newly_kept or 0
            other_documents |= bool(forecast.newly_dropped or forecast.newly_kept)


def _named_assets(store: Storage, crawls: Sequence[Crawl], request: Request) -> list[str]:
    assets = crawls[0].pipeline.assets
    sections = {key.rpartition(".")[0].replace(".", "/") for key in request.changes}
    if others := sorted(sections - set(assets)):
        raise UserError(f"whatif tries the keys of {', '.join(assets)}, and not those of {others[0]}")
    for crawl in crawls if request.recipe is not None else ():
        stored = filter(None, (store.current(asset, crawl.key) for asset in assets))
        sections |= {each.origin.asset for each in stored if _changes(crawl.job(each.origin.asset, store), each)}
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
