"""What the steps of `deduped` share: their settings, and one index that is built for them all."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import pyarrow as pa
from pydantic import BeforeValidator, Field, field_validator, model_validator

from techpulse_curation.core import Section, Step, Task, Work
from techpulse_curation.dedup.drafts import build_index
from techpulse_curation.dedup.duplicates import Duplicates
from techpulse_curation.dedup.index import DuplicateIndex
from techpulse_curation.dedup.parts import Layer
from techpulse_curation.dedup.passages.scheme import has_cuts
from techpulse_curation.errors import UserError
from techpulse_curation.store import Device, Manifest, fingerprint
from techpulse_curation.store.buffers import Texts
from techpulse_curation.text.embedding import EmbeddingSettings
from techpulse_curation.text.raw.named import OTHER

Similarity = Annotated[float, Field(gt=0, le=1)]


class _SearchSettings(Section):
    near: bool = True
    """Drop near duplicates as well as exact ones."""
    threshold: Similarity = 0.8
    """A near duplicate goes when its similarity to a document that stays reaches this: the Jaccard index of
    lower-cased word 5-grams, digits kept."""
    across_crawls: bool = True
    """Also compare with the survivors of every crawl whose key sorts before this one's."""
    semantic: bool = False
    """Also drop documents that mean nearly the same as one in their language that stays, such as revised articles.
    For any language but English it needs an `embedding_model`."""
    semantic_threshold: Similarity = 0.94
    """A semantic duplicate goes when the cosine of its embedding with that of a document that stays reaches this."""
    passages: bool = False
    """Also remove each run of 50 words or more that an earlier document holds. Code blocks stay whole."""
    prefer_sources: tuple[Annotated[str, BeforeValidator(str)], ...] = ()
    """Names from `raw.sources`, best first. Within a crawl, a copy or a passage stays in the best source that has it.
    Sources that are not listed come last."""

    @field_validator("prefer_sources")
    @classmethod
    def _each_once(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(names)) < len(names):
            raise ValueError("a source can have only one rank")
        return names


class DedupedSettings(EmbeddingSettings, _SearchSettings):
    @model_validator(mode="after")
    def _model_has_a_use(self) -> Self:
        if self.embedding_model and not self.semantic:
            raise ValueError("embedding_model needs semantic: true, since nothing else here uses embeddings")
        return self


class Comparison(Step[DedupedSettings]):
    compares_documents = finds_copies = uses_gpu = True

    @property
    def search_device(self) -> Device:
        """An embedding model is nearly all the cost, so it has the GPU to itself, and RAPIDS is not needed."""
        return "cpu" if self.settings.embedding_model else self.job.device

    def layers(self) -> list[Layer]:
        """What it needs in the index."""
        return []

    def search(self, work: Work, index: DuplicateIndex, duplicates: Duplicates) -> None:
        raise NotImplementedError

    def plan(self, work: Work, tasks: Sequence[Task]) -> Sequence[Task]:
        if tasks:
            self.search(work, *self.comparison(work))
        return tasks

    def rehearse(self) -> None:
        super().rehearse()
        raw: Any = self.job.recipe["raw"]
        names = list(dict.fromkeys([*raw.sources, OTHER])) if raw.sources else []
        if unknown := [name for name in self.settings.prefer_sources if name not in names]:
            known = f"the sources of crawl {self.job.crawl} are {', '.join(names)}"
            none = f"crawl {self.job.crawl} has no raw.sources"
            raise UserError(f"deduped.prefer_sources names {unknown[0]}, but {known if names else none}")

    def all_layers(self) -> list[Layer]:
        return [layer for step in self.job.steps if isinstance(step, Comparison) for layer in step.layers()]

    def earlier_crawls(self) -> list[Manifest]:
        return self.store.current_manifests([self.job.asset] * self.settings.across_crawls, before=self.job.crawl)

    def comparison(self, work: Work) -> tuple[DuplicateIndex, Duplicates]:
        """The first search builds the index for all of them, so that each text is read once."""
        if DuplicateIndex not in work.shared:
            self.rehearse()
            earlier = [each for each in self.earlier_crawls() if work.origin.inputs.get(each.name) == self.digest(each)]
            if len(earlier) < sum(name.startswith(f"{self.job.asset}/") for name in work.origin.inputs):
                raise UserError(f"another run changed {self.job.asset} of an earlier crawl meanwhile; run again")
            wholes = {each.origin.crawl: self._whole_texts(each) for each in earlier if has_cuts(each)}
            index = build_index(work, earlier, self.all_layers(), _compared, wholes, self.settings.prefer_sources)
            work.shared[DuplicateIndex] = index, Duplicates.none_among(index.new_nodes)
        return work.shared[DuplicateIndex]

    def digest(self, earlier: Manifest) -> str:
        """Stands for an earlier crawl's segment, which describes its survivors as they were before any cut."""
        if not has_cuts(earlier):
            return earlier.digest
        return fingerprint([earlier.digest, earlier.origin.inputs[self.job.stage.inputs[0]]])

    def _whole_texts(self, earlier: Manifest) -> Manifest | None:
        upstream = self.store.current(self.job.stage.inputs[0], earlier.origin.crawl)
        return upstream if upstream and earlier.follows(upstream) else None


def _compared(texts: Texts) -> pa.Array:
    from techpulse_curation.text.deduped.compared import compared  # Only workers need Numba, which is slow to import.

    return compared(texts)
