"""A crawl's stages, and what a run may change about it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from techpulse_curation.engine.stage import Stage
from techpulse_curation.errors import MissingExtra, UserError
from techpulse_curation.pipelines.settings import Settings, build_recipe, parse_assignments, read_settings, settings_of
from techpulse_curation.sources.locations import absolute, for_crawl, has_secret, without_secrets
from techpulse_curation.stages.deduped.stage import DedupedStage
from techpulse_curation.stages.exported.stage import ExportedStage
from techpulse_curation.stages.recipe import Recipe
from techpulse_curation.store.assets import BLENDED, SYNTHETIC, assets_until
from techpulse_curation.store.crawls import CrawlRecord, crawl_path
from techpulse_curation.store.storage import Storage
from techpulse_curation.text.classified.stage import ClassifiedStage
from techpulse_curation.text.extracted.stage import ExtractedStage
from techpulse_curation.text.filtered.stage import FilteredStage
from techpulse_curation.text.raw.stage import RawStage
from techpulse_curation.text.synthetic.recipe import Safeguards
from techpulse_curation.text.synthetic.stage import SyntheticStage

STAGES: dict[str, type[Stage[Any]]] = {
    stage.name: stage
    for stage in (RawStage, ExtractedStage, DedupedStage, FilteredStage, ClassifiedStage, ExportedStage)
}


class Crawl(CrawlRecord):
    @property
    def recipe(self) -> Recipe:
        return build_recipe(self.settings)

    @property
    def wanted_assets(self) -> tuple[str, ...]:
        wants_samples = self.until == "exported" and self.settings.get("synthetic.endpoint")
        return (*assets_until(self.until), *([SYNTHETIC] if wants_samples else []))

    def stage(self, asset: str, store: Storage) -> Stage[Any]:
        if asset == RawStage.name:
            return RawStage(store, self.key, self.recipe.raw, inputs=self.inputs, lost_secrets=self.lost_secrets)
        if asset == SyntheticStage.name:
            safeguards = Safeguards.model_validate(self.recipe.filtered, from_attributes=True)
            return SyntheticStage(store, self.key, self.recipe.synthetic, safeguards=safeguards)
        return STAGES[asset](store, self.key, getattr(self.recipe, asset))

    def check_changes(self, store: Storage) -> None:
        """Tries each section that differs from the remembered one, also of an asset that will not run now."""
        before, recipe = recall(store, self.key).recipe, self.recipe
        for asset in (each for each in (*STAGES, SYNTHETIC) if getattr(before, each) != getattr(recipe, each)):
            with suppress(MissingExtra):  # That asset's own pod may have it.
                self.stage(asset, store).rehearse()

    def remember(self, store: Storage) -> None:
        lost = self.lost_secrets or tuple(without_secrets(each) for each in self.inputs if has_secret(each))
        harmless = self.model_copy(update={"inputs": tuple(map(without_secrets, self.inputs)), "lost_secrets": lost})
        if harmless != recall(store, self.key):
            store.files.write(crawl_path(self.key), harmless.dump())


@dataclass(frozen=True)
class Request:
    """What a run asks for. Whatever it leaves out stays as the crawl remembers it."""

    inputs: tuple[str, ...] = ()
    recipe: Settings | None = None
    """Replaces the remembered recipe."""
    changes: Settings = field(default_factory=dict)
    until: str | None = None
    keeps_raw: bool = field(default=False, compare=False)
    """Goes on from the stored `raw`, whatever its sources hold by now."""

    @classmethod
    def stated(cls, recipe: str | None, assignments: Iterable[str] | None) -> Self:
        """From `--recipe` and `--set`."""
        return cls(recipe=read_settings(recipe) if recipe else None, changes=parse_assignments(assignments or ()))

    def accept(self, store: Storage, keys: Iterable[str]) -> None:
        """Checks what it asks of each crawl, and only then has them remember it, so that a killed run loses nothing.

        Inputs and the keys of `raw` can be tried only by reading. A crawl that gets new ones remembers after that.
        """
        crawls = [self.applied_to(store, key) for key in keys] if self != Request() else []
        for crawl in crawls:
            crawl.check_changes(store)
        for crawl in crawls:
            if not self.inputs and crawl.recipe.raw == recall(store, crawl.key).recipe.raw:
                crawl.remember(store)

    def applied_to(self, store: Storage, key: str) -> Crawl:
        crawl = recall(store, key)
        if not (self.inputs or crawl.inputs):
            raise UserError(f"crawl {key} has no inputs yet; name them under resources.crawl.config.inputs")
        if misplaced := [name for name in self.changes if name.startswith(f"{BLENDED}.")]:
            raise UserError(f"{misplaced[0]} belongs to a release, not to a crawl; give it to `techpulse blend`")
        settings = crawl.settings
        if self.recipe is not None:
            # The raw section says how to read the remembered inputs, so it stays as long as they do.
            reading = {} if self.inputs else {name: each for name, each in settings.items() if name.startswith("raw.")}
            settings = reading | self.recipe
        return Crawl(
            key=key,
            inputs=tuple(absolute(for_crawl(each, key)) for each in self.inputs) or crawl.inputs,
            lost_secrets=() if self.inputs else crawl.lost_secrets,
            settings=settings_of(build_recipe(settings | self.changes)),
            until=self.until or crawl.until,
        )


def recall(store: Storage, key: str) -> Crawl:
    return Crawl.load(store, key)
