"""Gathers a report's parts, and fills in the page. The page has no script, and asks for nothing outside itself."""

from collections.abc import Collection, Sequence
from typing import Any

import jinja2

from techpulse_curation.engine.lookup import find_rows
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.catalog import Catalog
from techpulse_curation.lineage.explain import rule_in_words
from techpulse_curation.lineage.ledgers import Ledgers, open_ledgers
from techpulse_curation.lineage.redacted import redacted, redacted_url
from techpulse_curation.lineage.report import breakdowns
from techpulse_curation.lineage.report.examples import dropped_examples, kept_examples
from techpulse_curation.lineage.report.flow import bands
from techpulse_curation.lineage.report.histograms import BINS, histograms
from techpulse_curation.lineage.report.stored import crawls_up_to, stamp
from techpulse_curation.lineage.report.trends import trends
from techpulse_curation.lineage.snapshots import Snapshot, current_snapshot
from techpulse_curation.store.assets import ASSETS
from techpulse_curation.store.crawls import crawl_keys
from techpulse_curation.store.manifest import Tally
from techpulse_curation.store.rows import Row
from techpulse_curation.store.storage import Storage


def render_report(store: Storage, crawl: str | None = None, *, quick: bool = False) -> str:
    """On one crawl, or on all. A `quick` report has the same figures, and takes its samples from a few shards."""
    history = _history(store, crawl)
    snapshots = history[-1:] if crawl else history
    catalog = Catalog(store)
    with open_ledgers(store, frugal=quick) as ledgers:
        parts = _parts(ledgers, snapshots, quick)
    examples = [row for rows in parts["examples"].values() for row in rows]
    survivors = {row["duplicate_of"] for row in examples} | {cluster["id"] for cluster in parts["clusters"]}
    return _template().render(
        **parts,
        snapshots=snapshots,
        notices=_notices(catalog, snapshots),
        survivors=_first_rows(catalog, survivors - {None}),
        trends=trends(store, history),
        quick=quick,
        stamp=stamp(history),
    )


def _history(store: Storage, crawl: str | None) -> list[Snapshot]:
    if crawl:
        return crawls_up_to(store, crawl_keys(store, crawl)[0])
    if keys := store.partitions("raw"):
        return [current_snapshot(store, key) for key in keys]
    raise UserError(f"{store.files.location()} holds no crawl yet. Try `techpulse demo`.")


def _parts(ledgers: Ledgers, snapshots: Sequence[Snapshot], quick: bool) -> dict[str, Any]:
    found = {asset: [each.manifests[asset] for each in snapshots if asset in each.manifests] for asset in ASSETS}
    by_asset = {asset: manifests for asset, manifests in found.items() if manifests}
    assets = [asset for asset in by_asset if asset != "exported"]  # It drops, edits and measures nothing.
    for asset in assets:
        for manifest in by_asset[asset]:
            ledgers.load(asset, manifest)
    return {
        "bands": bands({asset: Tally.total(each.tally for each in by_asset[asset]) for asset in by_asset}),
        "kept": Tally.total(snapshot.last.tally for snapshot in snapshots),
        "reasons": breakdowns.reasons(ledgers, assets),
        "edits": breakdowns.edits(ledgers, assets),
        "histograms": [each for asset in assets for each in histograms(ledgers, asset, by_asset[asset][-1].rules)],
        "domains": breakdowns.domains(ledgers),
        "languages": breakdowns.languages(ledgers),
        "hosts": breakdowns.hosts(ledgers, assets),
        "clusters": breakdowns.clusters(ledgers, assets),
        "examples": dropped_examples(ledgers, snapshots, quick),
        "kept_examples": kept_examples(ledgers, snapshots[-1], quick),
    }


def _notices(catalog: Catalog, snapshots: Sequence[Snapshot]) -> list[str]:
    notices = []
    for snapshot in snapshots:
        for asset in ASSETS:
            manifest = catalog.current(asset, snapshot.crawl)
            if manifest and (cause := catalog.why_stale(manifest)):
                notices.append(f"{asset} of crawl {snapshot.crawl} is stale: {cause}.")
                break
        if (last := snapshot.last.origin.asset) != ASSETS[-1]:
            notices.append(f"Crawl {snapshot.crawl} is shown only as far as {last}.")
    rules = {(asset, each.rules) for snapshot in snapshots for asset, each in snapshot.manifests.items()}
    if len(rules) > len({asset for asset, _ in rules}):
        notices.append("The crawls were judged by different thresholds. The histograms show the latest.")
    return notices


def _first_rows(catalog: Catalog, ids: Collection[str]) -> dict[str, Row]:
    manifests = catalog.manifests("raw") if ids else ()
    return {row["id"]: row for manifest in manifests for row in find_rows(catalog.store, manifest, "id", ids)}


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
