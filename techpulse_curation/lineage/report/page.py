"""Gathers a report's parts, and fills in the page. The page has no script, and asks for nothing outside itself."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import jinja2

from techpulse_curation.core import Pipeline
from techpulse_curation.core.glossary import glossary
from techpulse_curation.engine.lookup import find_rows
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.ledgers import Ledgers, open_ledgers
from techpulse_curation.lineage.redacted import redacted, redacted_url
from techpulse_curation.lineage.report import breakdowns
from techpulse_curation.lineage.report.examples import dropped_examples, kept_examples
from techpulse_curation.lineage.report.flow import bands
from techpulse_curation.lineage.report.histograms import BINS, histograms
from techpulse_curation.lineage.report.stored import crawls_up_to, report_path, stamp
from techpulse_curation.lineage.report.trends import trends
from techpulse_curation.lineage.snapshots import Snapshot, current_snapshot
from techpulse_curation.lineage.status import Statuses
from techpulse_curation.lineage.verdicts import rule_in_words
from techpulse_curation.pipelines import crawl_keys
from techpulse_curation.places import expanded
from techpulse_curation.publish.tables import source_funnel
from techpulse_curation.store import Row, Storage, Tally
from techpulse_curation.store.manifest import tallies_by_source


def update_report(store: Storage, pipeline: Pipeline, crawl: str) -> None:
    """Writes the crawl's report the quick way, unless the one that is there is about the same versions."""
    path = report_path(pipeline, crawl)
    if store.files.exists(path) and stamp(crawls_up_to(store, pipeline, crawl)).encode() in store.files.read(path):
        return
    store.files.write(path, render_report(store, pipeline, crawl, quick=True).encode())


def write_report(store: Storage, pipeline: Pipeline, crawl: str | None, out: Path | None) -> str:
    """Into the store, or else into a local file or folder. Returns the page's location."""
    if out and ":/" in out.as_posix() and not out.drive:
        raise UserError("--out takes a local file; without it, the report goes into the store")
    page, path = render_report(store, pipeline, crawl).encode(), report_path(pipeline, crawl)
    if out is None:
        store.files.write(path, page)
        return store.files.location(path)
    file = expanded(out) / Path(path).name if expanded(out).is_dir() else expanded(out)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(page)
    return str(file)


def render_report(store: Storage, pipeline: Pipeline, crawl: str | None = None, *, quick: bool = False) -> str:
    """On one crawl, or on all. A `quick` report has the same figures, and takes its samples from a few shards."""
    history = _history(store, pipeline, crawl)
    snapshots = history[-1:] if crawl else history
    with open_ledgers(store, frugal=quick) as ledgers:
        parts = _parts(ledgers, pipeline, snapshots, quick)
    examples = [row for rows in parts["examples"].values() for row in rows]
    survivors = {row["duplicate_of"] for row in examples} | {cluster["id"] for cluster in parts["clusters"]}
    return _template().render(
        **parts,
        snapshots=snapshots,
        notices=_notices(Statuses(store, deep=False), pipeline, snapshots),
        survivors=_first_rows(store, pipeline, survivors - {None}),
        trends=trends(store, pipeline, history),
        quick=quick,
        stamp=stamp(history),
    )


def _history(store: Storage, pipeline: Pipeline, crawl: str | None) -> list[Snapshot]:
    if crawl:
        return crawls_up_to(store, pipeline, crawl_keys(store, crawl)[0])
    if keys := store.partitions(pipeline.assets[0]):
        return [current_snapshot(store, pipeline, key) for key in keys]
    raise UserError(f"{store.files.location()} holds no crawl yet. Try `techpulse demo`.")


def _parts(ledgers: Ledgers, pipeline: Pipeline, snapshots: Sequence[Snapshot], quick: bool) -> dict[str, Any]:
    found = {
        asset: [each.manifests[asset] for each in snapshots if asset in each.manifests] for asset in pipeline.assets
    }
    by_asset = {asset: manifests for asset, manifests in found.items() if manifests}
    assets = [
        asset for asset in by_asset if not pipeline[asset].has("writes_dataset")
    ]  # That drops and measures nothing.
    for asset in assets:
        for manifest in by_asset[asset]:
            ledgers.load(asset, manifest)
    return {
        "bands": bands({asset: Tally.total(each.tally for each in by_asset[asset]) for asset in by_asset}),
        "sources": source_funnel(
            {asset: tallies_by_source(shard for each in by_asset[asset] for shard in each.shards) for asset in by_asset}
        ),
        "terms": {
            (asset, *term): meaning
            for asset in assets
            for each in by_asset[asset]
            for term, meaning in glossary(pipeline[asset], each).items()
        },
        "kept": Tally.total(snapshot.last.tally for snapshot in snapshots),
        "reasons": breakdowns.reasons(ledgers, assets),
        "edits": breakdowns.edits(ledgers, assets),
        "histograms": [each for asset in assets for each in histograms(ledgers, asset, by_asset[asset][-1].rules)],
        "domains": breakdowns.domains(ledgers, pipeline.measuring("domain")),
        "languages": breakdowns.languages(ledgers, pipeline.measuring("language")),
        "hosts": breakdowns.hosts(ledgers, assets),
        "clusters": breakdowns.clusters(ledgers, [each for each in pipeline.having("finds_copies") if each in assets]),
        "examples": dropped_examples(ledgers, snapshots, quick),
        "kept_examples": kept_examples(ledgers, snapshots[-1], quick),
    }


def _notices(statuses: Statuses, pipeline: Pipeline, snapshots: Sequence[Snapshot]) -> list[str]:
    notices = []
    for snapshot in snapshots:
        stale = [
            each
            for each in statuses.of(pipeline, snapshot.crawl).values()
            if each.cause and each.asset in pipeline.assets
        ]
        notices += [f"{each.asset} of crawl {snapshot.crawl} is stale: {each.cause}." for each in stale[:1]]
        if (last := snapshot.last.origin.asset) != pipeline.assets[-1]:
            notices.append(f"Crawl {snapshot.crawl} is shown only as far as {last}.")
    rules = {(asset, each.rules) for snapshot in snapshots for asset, each in snapshot.manifests.items()}
    if len(rules) > len({asset for asset, _ in rules}):
        notices.append("The crawls were judged by different thresholds. The histograms show the latest.")
    return notices


def _first_rows(store: Storage, pipeline: Pipeline, ids: Collection[str]) -> dict[str, Row]:
    manifests = store.current_manifests(pipeline.assets[:1]) if ids else ()
    return {row["id"]: row for manifest in manifests for row in find_rows(store, manifest, "id", ids)}


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # It would take longer than the one rendering.
    )
    environment.globals.update(BINS=BINS, ROWS=breakdowns.ROWS, share=lambda part, whole: part / whole if whole else 0)
    environment.filters.update(
        count="{:,}".format,
        percent=_percent,
        figure=_figure,
        size=_size,
        redacted=redacted,
        redacted_url=redacted_url,
        in_words=rule_in_words,
    )
    return environment.get_template("page.html")


def _percent(share: float) -> str:
    """Never rounds a few documents away."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.0%}" if share in (0, 1) else f"{share:.1%}"


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if abs(value) >= 100 else f"{value:.2g}"


def _size(size: int) -> str:
    scale, unit = next((each for each in ((1e9, "GB"), (1e6, "MB")) if size >= each[0]), (1e3, "kB"))
    return f"{size / scale:,.1f} {unit}"
