"""The dataset card. Its front matter tells Hugging Face `datasets` which files to load, and their types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import yaml

from techpulse_curation.core.section import without_folders
from techpulse_curation.publish.columns import Columns, ColumnType
from techpulse_curation.publish.datasheet import makeup_section, screening_section
from techpulse_curation.publish.formats import CHECKSUMS, DATA_FILE, TOKENIZER
from techpulse_curation.publish.makeup import Makeup
from techpulse_curation.publish.screenings import Screening
from techpulse_curation.publish.tables import markdown_table, source_funnel
from techpulse_curation.store import Manifest, Origin, Row, Shard, Tally
from techpulse_curation.store.manifest import tallies_by_source

SIGNATURE = "<!-- Written by techpulse-curation, which may replace this file and the data files beside it. -->"
HOW_TO_LOAD = (
    "Load this folder with `datasets.load_dataset(FOLDER)`, from `datasets` 4.7 on, "
    f"and verify it with `sha256sum -c {CHECKSUMS}`."
)

_SIZES = ("1K", "10K", "100K", "1M", "10M", "100M", "1B", "10B", "100B", "1T")


@dataclass(frozen=True)
class AssetSummary:
    """What a card says about one asset. It leaves out times and versions, so that equal runs give equal cards."""

    asset: str
    tally: Tally
    recipe: Mapping[str, Any]
    models: Mapping[str, str]
    by_source: Mapping[str, Tally] = field(default_factory=dict)

    @classmethod
    def of(cls, manifest: Manifest) -> "AssetSummary":
        return cls.of_shards(manifest.origin, manifest.shards)

    @classmethod
    def of_shards(cls, origin: Origin, shards: Sequence[Shard]) -> "AssetSummary":
        tally = Tally.total(shard.tally for shard in shards)
        return cls(origin.asset, tally, origin.recipe, origin.models, tallies_by_source(shards))


def render_card(
    crawl: str,
    assets: Sequence[AssetSummary],
    columns: Columns,
    data_files: Sequence[str],
    makeup: Makeup,
    screenings: Mapping[str, Screening],
) -> str:
    """A release repeats all from the funnel on, and keeps it through a takedown. So hosts must come before that."""
    result = assets[-1].tally
    parts = [
        front_matter(f"TechPulse crawl {crawl}", columns, data_files, result.documents_out, makeup.languages),
        f"{result.documents_out:,} documents ({result.bytes_out:,} bytes of text), curated from "
        f"{assets[0].tally.documents_in:,} records. Each text remains its author's; `url` says where it was found.",
        HOW_TO_LOAD,
        makeup_section(makeup),
        provenance(assets),
        screening_section(screenings),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def front_matter(
    title: str,
    columns: Columns,
    data_files: Sequence[str],
    rows: int,
    languages: Sequence[str] = (),
    model_written: bool = False,
) -> str:
    """Of a dataset of texts."""
    if not any(name.endswith(".jsonl") for name in data_files):
        columns = {name: kind.stored for name, kind in columns.items()}
    features = [{"name": name, "dtype": kind.value} for name, kind in columns.items()]
    return metadata_block(title, features, data_files, rows, languages=languages, model_written=model_written)


def metadata_block(
    title: str,
    features: Sequence[Row],
    data_files: Sequence[str],
    rows: int,
    *,
    languages: Sequence[str] = (),
    task_categories: Sequence[str] = ("text-generation",),
    tags: Sequence[str] = (),
    model_written: bool = False,
    other_files: Sequence[str] = (),
) -> str:
    """The metadata and the title. A data file's name starts with its split.

    `other_files` are in another format. They can be no config, since `datasets` reads all configs like the first.
    """
    splits = groupby(data_files, lambda name: name.partition("-")[0])
    metadata = {
        "pretty_name": title,
        "language": [code for code in languages if code != "und"],
        "task_categories": list(task_categories),
        "tags": ["techpulse-curation", *tags, *["synthetic"] * model_written],
        "size_categories": [_size_category(rows)],
        "configs": [{"config_name": "default", "data_files": [{"split": s, "path": list(p)} for s, p in splits]}],
        "dataset_info": {"features": list(features)},
        "other_files": list(other_files),
    }
    return f"---\n{_yaml({key: value for key, value in metadata.items() if value})}\n---\n{SIGNATURE}\n\n# {title}"


def provenance(assets: Sequence[AssetSummary]) -> str:
    return f"""\
## Funnel

{_funnel(assets)}

A document that broke several rules counts under each reason.
{_funnel_note(assets[-1].tally)}{_named_sources(assets)}
## Recipe

{yaml_block({each.asset: without_folders(each.recipe) for each in assets})}

## Model revisions

{yaml_block({each.asset: dict(each.models) for each in assets if each.models})}"""


def provenance_in(card: str) -> dict[str, str]:
    """The sections that `provenance` wrote, by their headings."""
    sections = (section.partition("\n") for section in card[card.index("\n## Funnel\n") :].split("\n## ")[1:])
    return {heading: body.strip() for heading, _, body in sections}


def yaml_block(value: Any) -> str:
    return f"```yaml\n{_yaml(value)}\n```"


def declared_features(card: bytes) -> list[Row]:
    return list(next(yaml.safe_load_all(card))["dataset_info"]["features"])


def columns_of(features: Sequence[Row]) -> Columns:
    return {feature["name"]: ColumnType(feature["dtype"]) for feature in features}


def declared_files(card: bytes) -> set[str]:
    """The data files that a card lists, with the token files that go with them. Its owner may have edited it."""
    try:
        metadata = next(yaml.safe_load_all(card))
        configs = metadata.get("configs") or []
        names = {str(name) for config in configs for split in config["data_files"] for name in split["path"]}
        names.update(map(str, metadata.get("other_files") or []))
    except (yaml.YAMLError, LookupError, TypeError, AttributeError, StopIteration):
        return set()
    if f"`{TOKENIZER}`".encode() in card:
        names |= {TOKENIZER, *(f"{name.partition('.')[0]}.{suffix}" for name in names for suffix in ("bin", "idx"))}
    return {name for name in names if name == TOKENIZER or DATA_FILE.fullmatch(name)}


def _size_category(rows: int) -> str:
    digits = len(str(rows))
    return "n<1K" if digits < 4 else f"{_SIZES[digits - 4]}<n<{_SIZES[digits - 3]}"


def _funnel(assets: Sequence[AssetSummary]) -> str:
    rows = ["| Asset | In | Kept | Dropped | Reasons |", "|---|--:|--:|--:|---|"]
    for each in assets:
        tally = each.tally
        reasons = ", ".join(f"{reason} {count:,}" for reason, count in tally.reasons.items())
        counts = " | ".join(f"{count:,}" for count in (tally.documents_in, tally.documents_out, tally.dropped))
        rows.append(f"| {each.asset} | {counts} | {reasons} |")
    return "\n".join(rows)


def _named_sources(assets: Sequence[AssetSummary]) -> str:
    named = assets[0].recipe.get("sources")
    if not (named and assets[0].by_source):
        return ""
    terms = [
        {"source": name, **{key: named.get(name, {}).get(key) for key in ("licence", "credit")}}
        for name in assets[0].by_source
    ]
    return f"""
## Funnel by source

{markdown_table(source_funnel({each.asset: each.by_source for each in assets}))}

## Licences and credit

{markdown_table(terms)}

The recipe states these. A document that states a licence of its own is under that one.
"""


def _funnel_note(result: Tally) -> str:
    return "" if result.documents_out else "\nNo document survived, so there is no data file.\n"


def _yaml(value: Any) -> str:
    return yaml.safe_dump(value, sort_keys=False).rstrip()
