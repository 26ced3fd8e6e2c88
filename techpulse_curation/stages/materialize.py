"""One step of a run: brings one asset of one crawl up to date."""

from techpulse_curation.engine.runner import Outcome, Runner
from techpulse_curation.errors import UserError
from techpulse_curation.stages.crawl import Crawl, Request
from techpulse_curation.stages.freshness import lost_source, same_recipe
from techpulse_curation.store.storage import Storage
from techpulse_curation.text.raw.stage import RawStage


def materialize(asset: str, key: str, request: Request, store: Storage, runner: Runner) -> tuple[Crawl, Outcome]:
    request.accept(store, [key])
    crawl = request.applied_to(store, key)
    stage = crawl.stage(asset, store)
    kept = _kept_raw(stage, request) if isinstance(stage, RawStage) and not request.inputs else None
    outcome = kept or runner.run(stage)
    # Only now, so that a mistyped input does not replace the ones that worked.
    if request != Request():
        crawl.remember(store)
    return crawl, outcome


def _kept_raw(stage: RawStage, request: Request) -> Outcome | None:
    """The stored version, if that was asked for or it has outlived its sources."""
    stored = stage.store.current(stage.name, stage.crawl)
    if stored and request.keeps_raw and not stage.store.missing_files(stored):
        return Outcome(stored, computed=False)
    if stored is None or not (loss := lost_source(stage, stored)):
        return None
    if not same_recipe(stage, stored) or stage.store.missing_files(stored):
        raise UserError(f"raw of crawl {stage.crawl} must be read again, but {loss}; name its inputs again")
    return Outcome(stored, computed=False)
