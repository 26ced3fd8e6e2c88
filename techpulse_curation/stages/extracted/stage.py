"""`extracted`: from pages and texts as they were captured to clean main text in a wanted language."""

from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files

from techpulse_curation.corpus import schema
from techpulse_curation.engine.stage import Stage, Task, Work
from techpulse_curation.stages.extracted.recipe import ExtractedRecipe
from techpulse_curation.text import fasttext_model


class ExtractedStage(Stage[ExtractedRecipe]):
    name = "extracted"
    upstream = "raw"
    schema = schema.TEXT
    code_version = 2
    screens_takedowns = True

    def models(self) -> dict[str, str]:
        location = self.recipe.language_model
        return {
            "language": fasttext_model.revision(location) if location else f"pycld2 {version('pycld2')}",
            "blocks": sha256((files(__package__) / "page" / "classifier.npz").read_bytes()).hexdigest()[:20],
        }

    def plan(self, work: Work) -> Sequence[Task]:
        from techpulse_curation.stages.extracted.drafts import Draft
        from techpulse_curation.stages.extracted.judging import judge
        from techpulse_curation.stages.extracted.page.reading import read_page
        from techpulse_curation.stages.extracted.templates.census import find_templates, write_and_list

        if self.recipe.language_model:
            fasttext_model.load(self.recipe.language_model)  # A wrong file should fail before any page is parsed.

        drafts = [
            Draft(self.store, shard.documents, f"{work.scratch}/drafts/{number:05}.parquet")
            for number, shard in enumerate(work.shards)
        ]
        listings = work.map(partial(write_and_list, self.recipe, read_page), drafts)
        templates = find_templates(work, drafts, listings) if self.recipe.remove_templates else None
        return [partial(judge, draft, self.recipe, templates) for draft in drafts]
