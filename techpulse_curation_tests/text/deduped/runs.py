from techpulse_curation_tests.support import job, run_stage, seed


def stage(store, crawl="2026-01", **recipe):
    return job("deduped", store, crawl, **recipe)


def deduplicate(store, texts, crawl="2026-01", *, shard_rows=1000, workers=1, **recipe):
    seed(store, "extracted", texts, crawl, shard_rows)
    return run_stage(stage(store, crawl, **recipe), workers)


def kept(result):
    return [int(document["source_id"]) for document in result.documents]


def dropped(result):
    return [row for row in result.ledger if row["outcome"] == "dropped"]
