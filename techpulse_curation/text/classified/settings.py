"""The `classified` section of the recipe."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, PositiveInt, model_validator

from techpulse_curation.core import NO_EFFECT, Location, Section, Share
from techpulse_curation.text.classified.labels import DOMAINS, GRADES, TECHNOLOGY, known_label


def _domains(names: tuple[str, ...]) -> tuple[str, ...]:
    """Sorted, so that another order is not another version."""
    return tuple(sorted(set(names)))


Domain = Annotated[str, AfterValidator(lambda name: known_label(name, DOMAINS))]
Grade = Annotated[Literal["Low", "Medium", "High"], BeforeValidator(lambda name: known_label(str(name), list(GRADES)))]


class ClassifiedSettings(Section):
    model: Literal["builtin", "nemo"] = "builtin"
    """`builtin` runs on any CPU. `nemo` runs NVIDIA's domain and quality classifiers, and needs the `curator` extra."""
    keep_domains: Annotated[tuple[Domain, ...], AfterValidator(_domains)] = TECHNOLOGY
    """Which of NVIDIA's 26 domains are on topic. `[]` keeps all."""
    min_topic_score: Share = 0.35
    """A document is on topic when the probabilities of the kept domains add up to this, whatever its top domain is."""
    min_quality: Grade = "Medium"
    """The lowest grade that stays. `Low` keeps all."""
    heads: Location | None = None
    """A file written by `techpulse train`, for the built-in model to use in place of its own heads."""
    nemo_domain_model: Location = "nvidia/domain-classifier"
    """The hub id or folder of the checkpoint for Curator's `DomainClassifier`."""
    nemo_quality_model: Location = "nvidia/quality-classifier-deberta"
    """The same for its `QualityClassifier`."""
    nemo_batch_size: Annotated[PositiveInt, NO_EFFECT] = 64
    """Documents in one pass through an NVIDIA model. Lower it if the GPU runs out of memory."""

    @model_validator(mode="after")
    def _heads_are_used(self) -> Self:
        if self.heads and self.model != "builtin":
            raise ValueError("heads are for the built-in model, so set either `heads` or `model`")
        return self
