"""The sections of a card that describe its documents. `techpulse audit` shows the same figures."""

from collections.abc import Mapping

from techpulse_curation.publish.makeup import FACETS, OTHER, TOP_HOSTS, UNKNOWN, Makeup
from techpulse_curation.publish.screenings import Screening
from techpulse_curation.publish.tables import cell_text, markdown_table

SCREENED_FOR = {
    "opt_outs": "Opt-outs from AI training",
    "redactions": "Personal data and secrets to redact",
    "contamination": "Quotations of benchmarks",
}


def makeup_section(makeup: Makeup) -> str:
    if not makeup.documents:
        return ""
    rows = [{"By": facet.capitalize(), "Documents": _commonest(makeup, facet)} for facet in FACETS]
    parts = ["## Datasheet", markdown_table(rows), concentration_sentence(makeup), length_sentence(makeup)]
    return "\n\n".join(filter(None, parts))


def mix_section(mix: Mapping[str, Mapping[str | None, int]], makeup: Makeup) -> str:
    """The datasheet of a medium other than text. The values in `mix` are the pipeline's own words, never a crawl's."""
    if not makeup.documents:
        return ""
    cells = {heading: _ranked(counts) for heading, counts in mix.items()}
    cells |= {facet.capitalize(): _commonest(makeup, facet) for facet in ("sources", "hosts", "licences")}
    rows = [{"By": heading, "Documents": cell} for heading, cell in cells.items()]
    return "\n\n".join(["## Datasheet", markdown_table(rows), concentration_sentence(makeup)])


def screening_section(screenings: Mapping[str, Screening]) -> str:
    return "## Screening\n\n" + "\n".join(f"- {SCREENED_FOR[name]}: {each}." for name, each in screenings.items())


def concentration_sentence(makeup: Makeup) -> str:
    if (found := makeup.concentration) is None:
        return "No document has a host."
    if found.hosts == 1:
        return "There is one host."
    top_ten = f", and the ten largest {cell_text(found.top_ten_share)}" * (found.hosts > TOP_HOSTS)
    return (
        f"Of {found.hosts:,} hosts, the largest has {cell_text(found.largest_share)} of the documents{top_ten}. "
        f"That is as concentrated as {found.effective_hosts:,.1f} hosts of equal size."
    )


def length_sentence(makeup: Makeup) -> str:
    if not (lengths := makeup.percentiles):
        return "No document has a text yet."
    return (
        f"The median text has {lengths[50]:,} characters. 80% have from {lengths[10]:,} to {lengths[90]:,}, "
        f"and 99% at most {lengths[99]:,}."
    )


def _ranked(counts: Mapping[str | None, int]) -> str:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0] or ""))
    return ", ".join(f"{f'`{value}`' if value else '(none)'} {count:,}" for value, count in ranked)


def _commonest(makeup: Makeup, facet: str) -> str:
    """As code, or Markdown would make a link of a host. Every source is named, since each is owed its credit."""
    counts = makeup.commonest(facet, None if facet == "sources" else TOP_HOSTS)
    return ", ".join(
        f"{value if value in (OTHER, UNKNOWN) else f'`{value}`'} {count:,}" for value, count in counts.items()
    )
