"""Asks Dagster what its UI would show, by the functions that the UI's own queries use."""

import dagster as dg
from dagster._core.definitions.data_version import CachingStaleStatusResolver, StaleStatus
from dagster._core.definitions.partitions.context import partition_loading_context
from dagster._core.event_api import PartitionKeyFilter
from dagster._core.loader import LoadingContextForTest

from techpulse_curation.definitions import defs
from techpulse_curation.lineage.status import status

GRAPH = defs.resolve_asset_graph()


def check_of(asset, name="up_to_date"):
    return dg.AssetCheckKey(dg.AssetKey(asset), name)


def badges(instance, name="up_to_date"):
    """The outcome of each asset and partition that the graph counts."""
    keys = [(key, GRAPH.get(key).partitions_def) for key in GRAPH.asset_check_keys if key.name == name]
    with partition_loading_context(dynamic_partitions_store=instance):
        return {
            (key.asset_key.to_user_string(), partition): outcome.name
            for key, state in instance.event_log_storage.get_asset_check_state(keys).items()
            for outcome, subset in state.subsets.items()
            for partition in subset.subset_value.get_partition_keys()
        }


def evaluation(instance, asset, key=None):
    """Without a key, the one that colours the asset in the graph."""
    wanted = PartitionKeyFilter(key=key) if key else None
    (record,) = instance.event_log_storage.get_latest_asset_check_execution_by_key([check_of(asset)], wanted).values()
    return record.evaluation


def page(instance, asset, key):
    """The metadata on a partition's page, where later observations lie over the materialization."""
    wanted = dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=[key])
    records = [*instance.fetch_materializations(wanted, 1).records, *instance.fetch_observations(wanted, 1).records]
    records.sort(key=lambda each: each.storage_id)
    return {name: entry.value for each in records for name, entry in each.asset_event.metadata.items()} | {
        "version": instance.fetch_materializations(wanted, 1).records[0].asset_materialization.metadata["version"].value
    }


def sync_label(instance, asset, key):
    return CachingStaleStatusResolver(instance, GRAPH, LoadingContextForTest(instance)).get_status(
        dg.AssetKey(asset), key
    )


def agreed(instance, store):
    """Asserts that Dagster shows all that `status` says, and returns what is not fresh, as `asset/key`."""
    said = status(store)
    funnels = [*said.crawls.items(), *((name, {each.asset: each}) for name, each in said.releases.items())]
    states = {(asset, key): each for key, funnel in funnels for asset, each in funnel.items()}
    behind = sorted(partition for partition, each in states.items() if each.state != "fresh")
    assert badges(instance) == {each: "FAILED" if each in behind else "SUCCEEDED" for each in states}
    for (asset, key), each in states.items():
        words = {"fresh": "is up to date", "stale": f"is stale: {each.cause}", "missing": "is not materialized"}
        assert evaluation(instance, asset, key).description.endswith(words[each.state])
        assert evaluation(instance, asset).passed == all(asset != other for other, _ in behind)
        assert evaluation(instance, asset).severity is dg.AssetCheckSeverity.ERROR
        if each.manifest:
            shown = page(instance, asset, key)
            assert shown["status"].endswith(words[each.state])
            assert shown["version"] == each.manifest.version
        if each.state == "fresh":
            assert sync_label(instance, asset, key) is StaleStatus.FRESH
    return [f"{asset}/{key}" for asset, key in behind]


def event_count(instance):
    return instance.event_log_storage.get_maximum_record_id()
