"""Drops each document that repeats one that stays, in this crawl or an earlier one."""

from collections.abc import Sequence
from functools import partial

from techpulse_curation.dedup.gpu import gpu_obstacle
from techpulse_curation.engine.devices import DeviceRequest, choose_device
from techpulse_curation.engine.stage import Stage, Task, Work
from techpulse_curation.errors import UserError
from techpulse_curation.stages.deduped.recipe import DedupedRecipe
from techpulse_curation.store.manifest import Device, Manifest
from techpulse_curation.store.schema import TEXT


class DedupedStage(Stage[DedupedRecipe]):
    name = "deduped"
    upstream = "extracted"
    schema = TEXT
    code_version = 1

    def other_inputs(self) -> dict[str, str]:
        # A segment is a function of its crawl's survivors, so their digest stands for it.
        earlier = [crawl for crawl in self.store.partitions(self.name) if crawl < self.crawl]
        manifests = (self.store.current(self.name, crawl) for crawl in earlier if self.recipe.across_crawls)
        return {f"{self.name}/{manifest.origin.crawl}": manifest.digest for manifest in manifests if manifest}

    def models(self) -> dict[str, str]:
        if not self.recipe.semantic:
            return {}
        from techpulse_curation.models.embeddings import revision

        # The two libraries find different clusters, so here alone the device can change the result.
        return {"embeddings": revision(), "k-means": "cuml" if self.device == "cuda" else "scikit-learn"}

    def pick_device(self, request: DeviceRequest) -> Device:
        return choose_device(request, partial(gpu_obstacle, semantic=self.recipe.semantic))

    def plan(self, work: Work) -> Sequence[Task]:
        from techpulse_curation.stages.deduped.plan import plan

        return plan(work, self._earlier_crawls(work), self.recipe, self.device) if work.shards else []

    def _earlier_crawls(self, work: Work) -> list[Manifest]:
        """Exactly the partitions that this version's origin records, in crawl order."""
        manifests = []
        for key, digest in sorted(work.origin.inputs.items()):
            if (crawl := key.removeprefix(f"{self.name}/")) == key:
                continue
            manifest = self.store.current(self.name, crawl)
            if manifest is None or manifest.digest != digest:
                raise UserError(f"another run changed {self.name} of the earlier crawl {crawl} meanwhile; run again")
            manifests.append(manifest)
        return manifests
