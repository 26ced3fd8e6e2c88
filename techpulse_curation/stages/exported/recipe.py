from typing import Literal

from pydantic import PositiveInt

from techpulse_curation.core.section import Section


class ExportedRecipe(Section):
    format: Literal["jsonl", "parquet"] = "jsonl"
    """The format of the data files."""

    shard_bytes: PositiveInt = 64 * 2**20
    """A data file is closed once it holds this much text. A worker needs about five times as much memory."""

    carry_columns: bool = True
    """Whether the input's other columns appear in the export."""
