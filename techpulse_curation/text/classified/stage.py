"""Gives each document a domain and a grade, and keeps those that are on topic and good enough."""

from collections.abc import Sequence
from functools import partial

from techpulse_curation.engine.devices import choose_device
from techpulse_curation.store import DeviceRequest
from techpulse_curation.engine.stage import Stage
from techpulse_curation.core import Task
from techpulse_curation.core import Work
from techpulse_curation.models.pytorch import gpu_obstacle
from techpulse_curation.store.manifest import Device
from techpulse_curation.text.schema import CLASSIFIED
from techpulse_curation.text.classified import nemo
from techpulse_curation.text.classified.builtin import BuiltinClassifier
from techpulse_curation.text.classified.heads import load_heads
from techpulse_curation.text.classified.predictions import Classifier, judge
from techpulse_curation.text.classified.recipe import ClassifiedRecipe


class ClassifiedStage(Stage[ClassifiedRecipe]):
    name = "classified"
    upstream = "filtered"
    schema = CLASSIFIED
    code_version = 1

    def models(self) -> dict[str, str]:
        return self._classifier().revisions()

    def rehearse(self) -> None:
        if self.recipe.model == "nemo":
            nemo.require_curator()
        super().rehearse()

    def pick_device(self, request: DeviceRequest) -> Device:
        if self.recipe.model == "builtin":
            return "cpu"
        nemo.require_curator()
        return choose_device(request, gpu_obstacle)

    def plan(self, work: Work) -> Sequence[Task]:
        return work.each_shard(partial(judge, self._classifier(), self.recipe.keep_domains))

    def _classifier(self) -> Classifier:
        if self.recipe.model == "builtin":
            return BuiltinClassifier(load_heads(self.recipe.heads))
        return nemo.NemoClassifier.named_in(self.recipe, self.device)
