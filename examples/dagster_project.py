"""Our assets beside a team's own: `dagster dev -f examples/dagster_project.py`. TECHPULSE_STORE names the store."""

import dagster as dg

import techpulse_curation as tp


@dg.asset(deps=[["corpus", "exported"]], partitions_def=dg.DynamicPartitionsDefinition(name="crawls"))
def characters(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    """How much text a crawl gave."""
    documents = tp.Store().documents("exported", crawl=context.partition_key)
    count = sum(len(text) for shard in documents for text in shard["text"].to_pylist())
    return dg.MaterializeResult(metadata={"characters": count})


defs = dg.Definitions.merge(tp.build_definitions(key_prefix="corpus"), dg.Definitions(assets=[characters]))
