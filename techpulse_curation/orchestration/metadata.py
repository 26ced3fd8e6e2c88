"""What a materialization shows. Dagster's event log is kept for ever, so no document's text goes into it."""

from base64 import b64encode
from typing import Any

import dagster as dg
import pyarrow as pa

from techpulse_curation.engine.runner import Outcome
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.redacted import redacted_url
from techpulse_curation.lineage.report.flow import funnel_picture
from techpulse_curation.lineage.report.stored import report_path, update_report
from techpulse_curation.lineage.samples import dropped_samples, kept_samples
from techpulse_curation.publish.formats import CARD, dataset_folder
from techpulse_curation.store.assets import ALL_ASSETS, ASSETS, BLENDED, SYNTHETIC
from techpulse_curation.store.manifest import Manifest
from techpulse_curation.store.schema import describe
from techpulse_curation.store.storage import Storage


def materialization_metadata(store: Storage, outcome: Outcome, schema: pa.Schema) -> dict[str, Any]:
    manifest, tally = outcome.manifest, outcome.manifest.tally
    drops = [{"reason": reason, "documents": count} for reason, count in tally.reasons.items()]
    return {
        **_overview(store, manifest),
        "documents_in": tally.documents_in,
        "documents_out": tally.documents_out,
        "drop_ratio": tally.drop_ratio,
        "drops_by_reason": _table(drops, reason="string", documents="int"),
        "bytes_in": manifest.bytes_in,
        "bytes_out": tally.bytes_out,
        "dropped_samples": _samples(dropped_samples(store, manifest)),
        "kept_samples": _samples(kept_samples(store, manifest)),
        "recipe": dg.MetadataValue.json(manifest.origin.recipe),
        "models": dg.MetadataValue.json(manifest.origin.models),
        "version": manifest.version,
        "computed": outcome.computed,
        "device": manifest.device,
        "seconds": round(manifest.seconds, 3),
        "documents_per_second": round(tally.documents_in / manifest.seconds, 1),
        "megabytes_per_second": round(manifest.bytes_in / manifest.seconds / 1e6, 3),
        "location": dg.MetadataValue.path(_location(store, manifest)),
        "dagster/partition_row_count": tally.documents_out,
        "dagster/column_schema": column_schema(schema),
    }


def report_at_end_of_run(context: dg.AssetExecutionContext, store: Storage) -> None:
    """The run's last asset writes the crawl's report. The data is committed by then, so a failure only warns."""
    selected = context.run.asset_selection
    last = [asset for asset in ASSETS if selected is None or dg.AssetKey(asset) in selected][-1:]
    if context.asset_key.to_user_string() in last:
        try:
            update_report(store, context.partition_key)
        except (UserError, OSError) as error:
            context.log.warning(f"the report was not written: {error}")


def column_schema(schema: pa.Schema) -> dg.TableSchema:
    return dg.TableSchema([dg.TableColumn(field.name, str(field.type), describe(field)) for field in schema])


def _overview(store: Storage, manifest: Manifest) -> dict[str, Any]:
    """The funnel as far as this asset, and the crawl's report. A release's report is its card."""
    asset, key = manifest.origin.asset, manifest.origin.crawl
    before = () if asset == BLENDED else ALL_ASSETS[: ALL_ASSETS.index(asset)]
    manifests = [*filter(None, (store.current(each, key) for each in before)), manifest]
    picture = b64encode(funnel_picture({each.origin.asset: each.tally for each in manifests}).encode()).decode()
    report = f"{dataset_folder(manifest.folder)}/{CARD}" if asset == BLENDED else report_path(key)
    return {
        "funnel": dg.MetadataValue.md(f"![Funnel](data:image/svg+xml;base64,{picture})"),
        "report": dg.MetadataValue.path(store.files.location(report)),
    }


def _location(store: Storage, manifest: Manifest) -> str:
    is_dataset = manifest.origin.asset in ("exported", SYNTHETIC, BLENDED)
    return store.files.location(dataset_folder(manifest.folder) if is_dataset else manifest.folder)


def _samples(rows: list[dict[str, Any]]) -> dg.TableMetadataValue:
    samples = [{"id": row["id"], "url": redacted_url(row["url"]), "reasons": ", ".join(row["reasons"])} for row in rows]
    return _table(samples, id="string", url="string", reasons="string")


def _table(rows: list[dict[str, Any]], **column_types: str) -> dg.TableMetadataValue:
    schema = dg.TableSchema([dg.TableColumn(name, kind) for name, kind in column_types.items()])
    return dg.MetadataValue.table([dg.TableRecord(row) for row in rows], schema)
