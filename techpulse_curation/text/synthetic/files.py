"""Writes the samples as chat-format JSON Lines, with a card."""

from collections.abc import Sequence

from techpulse_curation.core import Batch, Work
from techpulse_curation.publish.card import HOW_TO_LOAD, AssetSummary, front_matter, provenance
from techpulse_curation.publish.dataset import DatasetFolder, data_files, own_columns
from techpulse_curation.store import Shard, StoredFile, Tally
from techpulse_curation.text.schema import SAMPLES

_SHOWN = ("messages", "id", "source_id", "url", "crawl", "kind", "model", "prompt_version", "model_written")
_COLUMNS = {name: own_columns(SAMPLES)[name] for name in _SHOWN}


def with_data_file(folder: DatasetFolder, number: int, verdicts: Batch) -> Batch:
    return folder.with_data_file(verdicts, f"train-{number:05}", _COLUMNS, "jsonl")


def describe(work: Work, shards: Sequence[Shard]) -> list[StoredFile]:
    origin, tally = work.origin, Tally.total(shard.tally for shard in shards)
    # A card is passed on, and should not show its maker's network.
    recipe = {key: value for key, value in origin.recipe.items() if key != "endpoint"}
    title = f"TechPulse samples from crawl {origin.crawl}"
    card = f"""\
{front_matter(title, _COLUMNS, data_files(shards), tally.documents_out, model_written=True)}

{tally.documents_out:,} chats, written by a model from the crawl's exported documents. They may be wrong.
`source_id` and `url` name each one's document, which remains its author's.

{HOW_TO_LOAD}

{provenance([AssetSummary(origin.asset, tally, recipe, origin.models)])}
"""
    return DatasetFolder(work.store, work.folder).seal(card, shards)
