"""A release's dataset card."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from techpulse_curation.publish.card import HOW_TO_LOAD, AssetSummary, front_matter, provenance
from techpulse_curation.publish.datasheet import makeup_section
from techpulse_curation.publish.formats import TOKENIZER
from techpulse_curation.publish.makeup import Makeup
from techpulse_curation.publish.tables import markdown_table
from techpulse_curation.releases.report import ReleaseReport
from techpulse_curation.releases.settings import SYNTHETIC, BlendedSettings
from techpulse_curation.releases.tokenizer import Encoder


def release_card(
    name: str, step: AssetSummary, report: ReleaseReport, makeup: Makeup, files: Sequence[str], encoder: Encoder | None
) -> str:
    contents, count = report.contents, step.tally.documents_out
    samples = contents.documents["source"].get(SYNTHETIC, 0)
    parts = [
        front_matter(f"TechPulse release {name}", report.layout.columns, files, count, makeup.languages, bool(samples)),
        f"{count:,} documents ({step.tally.bytes_out:,} bytes of text), shuffled. "
        "Each text remains its author's; `url` says where it was found.",
        f"{samples:,} of them were written by a model, and have `model_written` set." if samples else "",
        HOW_TO_LOAD,
        "## Splits",
        markdown_table(report.splits),
        _token_note(report, encoder) if encoder else "",
        "## Shares",
        markdown_table(report.shares),
        "\n".join(f"- Note: {each}." for each in report.warnings(BlendedSettings.model_validate(step.recipe))),
        "## Sources",
        markdown_table([each.model_dump(exclude={"provenance"}) for each in report.sources]),
        makeup_section(makeup),
        provenance([step]),
        "## How the sources were made",
        *_source_sections(report),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _token_note(report: ReleaseReport, encoder: Encoder) -> str:
    return (
        f"Each `.bin` holds the documents of the data file of its name, as little-endian {encoder.dtype.name} ids "
        f"from `{TOKENIZER}` (vocabulary {encoder.vocabulary_size:,}), with id {encoder.end_id} after each document. "
        "Each `.idx` is its Megatron index."
    )


def _source_sections(report: ReleaseReport) -> Iterator[str]:
    """Crawls mostly share one recipe, which is then stated once."""
    names = defaultdict(list)
    for source in report.sources:
        for section in source.provenance.items():
            names[section].append(source.name)
    for (heading, body), sharing in sorted(names.items(), key=lambda item: item[0][0]):
        yield f"### {heading}: {', '.join(sharing)}\n\n{body}"
