"""The `deduped` section of the recipe."""

from typing import Annotated

from pydantic import Field

from techpulse_curation.core.section import Section

Similarity = Annotated[float, Field(gt=0, le=1)]


class DedupedRecipe(Section):
    near: bool = True
    """Drop near duplicates as well as exact ones."""
    threshold: Similarity = 0.8
    """A near duplicate goes when its similarity to a document that stays reaches this: the Jaccard index of
    lower-cased word 5-grams, digits kept."""
    across_crawls: bool = True
    """Also compare with the survivors of every crawl whose key sorts before this one's."""
    semantic: bool = False
    """Also drop English documents that mean nearly the same as one that stays, such as revised articles."""
    semantic_threshold: Similarity = 0.94
    """A semantic duplicate goes when the cosine of its embedding with that of a document that stays reaches this."""
