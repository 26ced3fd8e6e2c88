"""The step of `classified`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from techpulse_curation.core import Measure, Reason, Task, Work, terms
from techpulse_curation.core.work import then
from techpulse_curation.engine.devices import choose_device
from techpulse_curation.models.pytorch import gpu_obstacle
from techpulse_curation.store import Device, DeviceRequest, Rule
from techpulse_curation.text.classified.labels import GRADES
from techpulse_curation.text.classified.predictions import Classifier, judge
from techpulse_curation.text.classified.settings import ClassifiedSettings
from techpulse_curation.text.schema import CLASSIFIED


class TopicAndQuality(Measure[ClassifiedSettings]):
    """Gives each document a domain and a grade, and keeps those that are on topic and good enough.

    They are one step because the built-in model gets both from the same features.
    """

    revision = 3
    schema = CLASSIFIED
    uses_gpu = True
    signals = terms(
        topic_score="The probability of the kept domains together.",
        domain="The likeliest of NVIDIA's 26 domains.",
        domain_score="The probability of that domain.",
        quality="High, Medium or Low.",
        quality_score="The quality from 0 to 1, where higher is better.",
        writing_score="How much the text looks like a good document, to the built-in model.",
        spam_score="The built-in model's probability that it is spam.",
        word_order="About 0.6 in English prose, and -1 once its words are shuffled. Built-in model only.",
    )
    reasons = terms(
        off_topic=Reason("It is not about any of the kept domains.", "min_topic_score", "keep_domains"),
        low_quality=Reason("Its grade is too low.", "min_quality"),
    )

    def rules(self) -> Sequence[Rule]:
        settings = self.settings
        good_enough = tuple(grade for grade, value in GRADES.items() if value >= GRADES[settings.min_quality])
        return (
            Rule("off_topic", "topic_score", at_least=settings.min_topic_score if settings.keep_domains else None),
            Rule("low_quality", "quality", one_of=good_enough),
        )

    @classmethod
    def threshold_keys(cls, settings: Any) -> set[str]:
        # The topic score is a sum over the kept domains, so it is other domains that need the model, and not none.
        return {"min_topic_score", "min_quality"} | (set() if settings.keep_domains else {"keep_domains"})

    def models(self) -> dict[str, str]:
        return self._classifier().revisions()

    def shipped_models(self) -> list[str]:
        return list(self.models()) if self.settings.model == "builtin" and not self.settings.heads else []

    def pick_device(self, request: DeviceRequest) -> Device:
        return choose_device(request, gpu_obstacle) if self._needs_curator() else "cpu"

    def rehearse(self) -> None:
        self._needs_curator()
        super().rehearse()

    def plan(self, work: Work, tasks: Sequence[Task]) -> Sequence[Task]:
        classify = partial(judge, self._classifier(), self.settings.keep_domains)
        return [then(task, classify) for task in tasks]

    def _needs_curator(self) -> bool:
        """Raises if it does, and Curator is missing."""
        from techpulse_curation.text.classified.nemo import require_curator

        if self.settings.model == "nemo":
            require_curator()
        return self.settings.model == "nemo"

    def _classifier(self) -> Classifier:
        from techpulse_curation.text.classified import builtin, heads, nemo

        if self.settings.model == "builtin":
            return builtin.BuiltinClassifier(heads.load_heads(self.settings.heads))
        return nemo.NemoClassifier.named_in(self.settings, self.job.device)
