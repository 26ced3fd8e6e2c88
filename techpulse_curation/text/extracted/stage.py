"""`extracted`: from pages and texts as they were captured to clean main text in a wanted language."""

from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from techpulse_curation.engine.stage import Stage
from techpulse_curation.core import Task
from techpulse_curation.core import Work
from techpulse_curation.errors import UserError
from techpulse_curation.models import fasttext_model
from techpulse_curation.store import schema
from techpulse_curation.store.hosts import could_exist, looks_like_a_file
from techpulse_curation.text.extracted.recipe import ExtractedRecipe


class ExtractedStage(Stage[ExtractedRecipe]):
    name = "extracted"
    upstream = "raw"
    schema = schema.TEXT
    code_version = 3
    screens_takedowns = True

    def models(self) -> dict[str, str]:
        location = self.recipe.language_model
        return {
            "language": fasttext_model.revision(location) if location else f"pycld2 {version('pycld2')}",
            "blocks": sha256((files(__package__) / "page" / "classifier.npz").read_bytes()).hexdigest()[:20],
        }

    def rehearse(self) -> None:
        # Not in the recipe's own validation, which a stored crawl with this mistake must still pass.
        if name := next(filter(_is_file, self.recipe.blocked_hosts), None):
            raise UserError(
                f"extracted.blocked_hosts takes hosts, as in [example.com, example.org], and {name} looks like a file"
            )
        if self.recipe.language_model:
            fasttext_model.load(self.recipe.language_model)

    def plan(self, work: Work) -> Sequence[Task]:
        from techpulse_curation.text.extracted.drafts import Draft
        from techpulse_curation.text.extracted.judging import judge
        from techpulse_curation.text.extracted.page.reading import read_page
        from techpulse_curation.text.extracted.templates.census import find_templates, write_and_list

        self.rehearse()
        drafts = [
            Draft(self.store, shard.documents, f"{work.scratch}/drafts/{number:05}.parquet")
            for number, shard in enumerate(work.shards)
        ]
        listings = work.map(partial(write_and_list, self.recipe, read_page), drafts)
        templates = find_templates(work, drafts, listings) if self.recipe.remove_templates else None
        return [partial(judge, draft, self.recipe, templates) for draft in drafts]


def _is_file(host: str) -> bool:
    """`gov.md` is a host, unless there is a file of that name."""
    return Path(host).is_file() or (looks_like_a_file(host) and not could_exist(host))
