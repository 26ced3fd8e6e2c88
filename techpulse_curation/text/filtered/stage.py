"""`filtered`: measures every text, replaces personal data, and leaves the judging to the recipe's rules."""

from collections.abc import Sequence
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from techpulse_curation.engine.devices import choose_device
from techpulse_curation.store import DeviceRequest
from techpulse_curation.engine.stage import Stage
from techpulse_curation.core import Task
from techpulse_curation.core import Work
from techpulse_curation.errors import MissingExtra
from techpulse_curation.models import fasttext_model, toxicity
from techpulse_curation.models.model_files import file_digest
from techpulse_curation.models.pytorch import gpu_obstacle
from techpulse_curation.store import schema
from techpulse_curation.core import Batch
from techpulse_curation.store.manifest import Device
from techpulse_curation.text.benchmarks import benchmark_digest
from techpulse_curation.text.filtered.curator_steps import parse_steps
from techpulse_curation.text.filtered.recipe import FilteredRecipe

if TYPE_CHECKING:
    from techpulse_curation.text.filtered.contamination import StoredBenchmarks


class FilteredStage(Stage[FilteredRecipe]):
    name = "filtered"
    upstream = "deduped"
    schema = schema.TEXT
    code_version = 3

    def other_inputs(self) -> dict[str, str]:
        benchmarks = enumerate(self.recipe.benchmarks, 1)
        return {f"benchmark {number}": benchmark_digest(location) for number, location in benchmarks}

    def models(self) -> dict[str, str]:
        recipe = self.recipe
        models = {"toxicity": toxicity.revision()}
        if recipe.fasttext_model:
            models["fasttext"] = fasttext_model.revision(recipe.fasttext_model)
        for step in parse_steps(recipe.curator_modifiers + recipe.curator_filters):
            digests = [file_digest(Path(each))[:20] for each in step.arguments.values() if _is_file(each)]
            models[step.name] = " ".join([_curator_version(), *digests])
        if recipe.curator_gpu:
            models["curator_device"] = self.device
        return models

    def rehearse(self) -> None:
        recipe = self.recipe
        if recipe.benchmarks:
            from techpulse_curation.text.filtered.contamination import benchmark_ngrams

            benchmark_ngrams(recipe)
        if recipe.fasttext_model:
            fasttext_model.require_label(recipe.fasttext_model, recipe.fasttext_label)
        super().rehearse()
        # With `curator_gpu`, the workers may have a GPU that this machine lacks.
        if (recipe.curator_modifiers or recipe.curator_filters) and not recipe.curator_gpu:
            from techpulse_curation.text.filtered.curator import run_steps

            run_steps([""], recipe.curator_modifiers, recipe.curator_filters)

    def pick_device(self, request: DeviceRequest) -> Device:
        return choose_device(request, gpu_obstacle) if self.recipe.curator_gpu else "cpu"

    def plan(self, work: Work) -> Sequence[Task]:
        benchmarks = None
        if self.recipe.benchmarks:
            from techpulse_curation.text.filtered.contamination import store_benchmarks

            benchmarks = store_benchmarks(self.recipe, work)
        return work.each_shard(partial(self._judge, benchmarks))

    def _judge(self, benchmarks: "StoredBenchmarks | None", documents: pa.Table) -> Batch:
        # Only workers need Numba, which is slow to import.
        from techpulse_curation.text.filtered.judging import judge

        return judge(self.recipe, benchmarks, documents)


def _curator_version() -> str:
    try:
        return f"nemo-curator {version('nemo-curator')}"
    except PackageNotFoundError:
        raise MissingExtra(
            "filtered.curator_filters and curator_modifiers need NeMo Curator; install the `curator` extra"
        ) from None


def _is_file(argument: object) -> bool:
    try:
        return isinstance(argument, str) and Path(argument).is_file()
    except OSError:  # Too long for a file's name.
        return False
