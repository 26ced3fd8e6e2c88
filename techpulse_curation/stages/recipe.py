"""The recipe: one section for each asset, and the bounds of the checks."""

from typing import Annotated

from pydantic import AfterValidator

from techpulse_curation.core.section import Section, Share
from techpulse_curation.releases.recipe import BlendedRecipe
from techpulse_curation.stages.deduped.recipe import DedupedRecipe
from techpulse_curation.stages.exported.recipe import ExportedRecipe
from techpulse_curation.text.classified.recipe import ClassifiedRecipe
from techpulse_curation.text.extracted.recipe import ExtractedRecipe
from techpulse_curation.text.filtered.recipe import FilteredRecipe
from techpulse_curation.text.raw.recipe import RawRecipe
from techpulse_curation.text.synthetic.recipe import SyntheticRecipe


def _ascending(bounds: tuple[float, ...]) -> tuple[float, ...]:
    if len(bounds) != 2 or bounds[0] > bounds[1]:
        raise ValueError("give the lowest and the highest ratio, as in [0, 0.5]")
    return bounds


Bounds = Annotated[tuple[Share, ...], AfterValidator(_ascending)]


class Checks(Section):
    """No version depends on these, so changing one recomputes nothing."""

    raw_drop_ratio: Bounds = (0, 0.5)
    """The lowest and highest share of records that `raw` may drop without a warning."""
    extracted_drop_ratio: Bounds = (0, 0.8)
    """The same for `extracted`."""
    deduped_drop_ratio: Bounds = (0, 0.7)
    """The same for `deduped`."""
    filtered_drop_ratio: Bounds = (0, 0.7)
    """The same for `filtered`."""
    classified_drop_ratio: Bounds = (0, 0.98)
    """The same for `classified`."""
    exported_drop_ratio: Bounds = (0, 0)
    """The same for `exported`."""
    synthetic_drop_ratio: Bounds = (0, 0.5)
    """The same for `synthetic`, among the samples that its budget reached."""
    max_drift: Share = 0.15
    """How far an asset's drop ratio, or the mix of domains, may move from that of the five crawls before this one
    without a warning. 0.15 is 15 percentage points; 1 turns the check off."""

    def drop_ratio(self, asset: str) -> tuple[float, float]:
        lowest, highest = getattr(self, f"{asset}_drop_ratio")
        return lowest, highest


class Recipe(Section):
    raw: RawRecipe = RawRecipe()
    extracted: ExtractedRecipe = ExtractedRecipe()
    deduped: DedupedRecipe = DedupedRecipe()
    filtered: FilteredRecipe = FilteredRecipe()
    classified: ClassifiedRecipe = ClassifiedRecipe()
    exported: ExportedRecipe = ExportedRecipe()
    synthetic: SyntheticRecipe = SyntheticRecipe()
    blended: BlendedRecipe = BlendedRecipe()
    checks: Checks = Checks()


SECTIONS: dict[str, type[Section]] = {name: type(section) for name, section in Recipe()}
