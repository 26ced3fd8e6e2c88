"""The tags from which Dagster works out its own label "Unsynced". It must not contradict `status`."""

from collections.abc import Mapping

import dagster as dg
from dagster._core.definitions import data_version as versions

from techpulse_curation.core import Stage
from techpulse_curation.orchestration.names import AssetKeys, parents
from techpulse_curation.orchestration.status.history import PartitionHistory, latest_materialization
from techpulse_curation.store import Manifest

_AFTER_EVERY_EVENT = str(2**53)


def never_unsynced(stage: Stage, keys: AssetKeys) -> dict[str, str]:
    """For a release, which Dagster takes to be made of every crawl, and for an asset that a run has skipped."""
    return {versions.get_input_event_pointer_tag(keys(parent)): _AFTER_EVERY_EVENT for parent in parents(stage)}


def provenance_tags(
    stage: Stage, manifest: Manifest, is_fresh: bool, keys: AssetKeys, partition: Mapping[str, PartitionHistory]
) -> dict[str, str]:
    """Those that a run would have given the version. `partition` has the assets of its own crawl or release."""
    tags = {
        versions.DATA_VERSION_TAG: manifest.digest,
        versions.DATA_VERSION_IS_USER_PROVIDED_TAG: "true",
        # A first asset stays fresh under new code if its sources are gone.
        versions.CODE_VERSION_TAG: str(stage.code_version if is_fresh else manifest.origin.code_version),
    } | never_unsynced(stage, keys)
    for parent in parents(stage):
        tags[versions.get_input_data_version_tag(keys(parent))] = manifest.origin.inputs.get(parent, "INITIAL")
        if parent in partition and (record := partition[parent].materialization):
            tags[versions.get_input_event_pointer_tag(keys(parent))] = str(record.storage_id)
    return tags


def is_unsynced(stage: Stage, partition: Mapping[str, PartitionHistory]) -> bool:
    """Dagster's rule. It holds after a wipe of the parent, whose earlier data version can then no longer be found."""
    record = partition[stage.asset].materialization
    made = record and versions.extract_data_provenance_from_entry(record.event_log_entry)
    if not made:
        return False
    for parent in (partition[each] for each in parents(stage) if each in partition):
        pointer, now = made.input_storage_ids.get(parent.asset_key), parent.materialization
        if pointer and now and now.storage_id > pointer:
            then = latest_materialization(parent.instance, parent.asset_key, parent.key, before=pointer + 1)
            if then is None or _data_version(then) != _data_version(now):
                return True
    return made.code_version != str(stage.code_version)


def _data_version(record: dg.EventLogRecord) -> dg.DataVersion | None:
    return versions.extract_data_version_from_entry(record.event_log_entry)
