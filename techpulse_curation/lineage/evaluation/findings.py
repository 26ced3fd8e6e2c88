"""Turns the scores of all arms into figures, verdicts and doubts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from techpulse_curation.lineage.evaluation.arms import Arm
from techpulse_curation.lineage.evaluation.estimates import Effect, Scores
from techpulse_curation.lineage.evaluation.materials import Materials
from techpulse_curation.lineage.evaluation.pools import Pool
from techpulse_curation.lineage.evaluation.proxy import FEWEST_DOCUMENTS, FEWEST_TARGET_BYTES, FEWEST_TOKENS
from techpulse_curation.lineage.evaluation.results import AssetScore, RuleWorth

_USUAL_STOCK = 0.5


@dataclass(frozen=True)
class ArmScores:
    pools: Mapping[Arm, Pool]
    materials: Materials[Arm]
    scores: Mapping[Arm, Scores]

    def asset(self, arm: Arm, before: Arm | None, compared_with: str | None) -> AssetScore:
        other = Arm(compared_with or "", arm.asset)
        return AssetScore(
            *self._figures(arm),
            change=self.change(before, arm) if before else None,
            rules={each.rule: self._worth(each) for each in self.pools if each.rule and each.without_rule == arm},
            compared=AssetScore(*self._figures(other), self.change(other, arm)) if other in self.pools else None,
        )

    def change(self, before: Arm, after: Arm) -> Effect | None:
        difference = self._difference(before, after)
        return difference.effect() if difference else None

    def doubts(self, budget: int, smallest: Arm) -> Iterator[str]:
        stock, target = self.materials.stock_share, self.materials.target_bytes
        if empty := next((arm for arm in self.pools if not arm.rule and arm not in self.scores), None):
            yield f"{empty.asset} of crawl {empty.crawl} has nothing to train on, and so no figure"
        if stock > _USUAL_STOCK:
            yield f"{stock:.0%} of the target is not scored, since it recurs in the target or in the crawl"
        if target < FEWEST_TARGET_BYTES:
            yield f"the target is too small to tell: it has {target:,} bytes, and needs {FEWEST_TARGET_BYTES:,}"
        elif any(each.too_small for each in self.scores.values()):
            yield (
                f"the crawl is too small to tell: a sample needs {FEWEST_TOKENS:,} tokens from {FEWEST_DOCUMENTS} "
                f"documents, and has {budget:,} of the {self._tokens(smallest):,} in {smallest.asset}"
            )

    def _difference(self, before: Arm, after: Arm) -> Scores | None:
        return self.scores[after] - self.scores[before] if {before, after} <= self.scores.keys() else None

    def _figures(self, arm: Arm) -> tuple[float | None, float | None, int]:
        scores, tokens = self.scores.get(arm), self._tokens(arm)
        return (round(scores.mean, 6), round(scores.error(), 6), tokens) if scores else (None, None, tokens)

    def _worth(self, arm: Arm) -> RuleWorth:
        difference, rules = self._difference(arm.without_rule, arm), sum(1 for each in self.scores if each.rule)
        worth = difference.effect("harms", "helps", questions=rules) if difference else None
        return RuleWorth(self.pools[arm].documents, self._tokens(arm), worth)

    def _tokens(self, arm: Arm) -> int:
        return self.materials.sets[arm].all_tokens
