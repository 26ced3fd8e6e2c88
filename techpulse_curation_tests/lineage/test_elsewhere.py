"""The same answers from a store on S3, and after a takedown."""

import pytest

from techpulse_curation.lineage.report.page import render_report
from techpulse_curation.text.pipeline import TEXT
from techpulse_curation_tests.lineage.crawls import curate
from techpulse_curation_tests.shell import Shell


@pytest.mark.slow
def test_a_store_on_s3_gives_the_same_answers(mixed_copy, s3_bucket):
    curate(mixed_copy, "a", filtered={"min_words": 65})
    remote, local = Shell(s3_bucket.uri("store")), mixed_copy.store.files
    for path in local.sizes(""):
        remote.store.files.write(path, local.read(path))
    for question in (["explain", "copy-1"], ["diff", "a"], ["whatif", "--crawl", "a", "--set", "filtered.min_words=9"]):
        assert remote.json(*question) == mixed_copy.json(*question)
    assert remote("report").out == s3_bucket.uri("store/reports/all-crawls.html\n")
    assert remote.store.files.read("reports/all-crawls.html").decode() == render_report(mixed_copy.store, TEXT)


@pytest.mark.slow
def test_a_forgotten_document_is_explained_and_counted_but_never_shown(mixed_copy):
    mixed_copy("forget", "https://kitchen.example/soup")
    (row,) = mixed_copy.json("explain", "soup")
    assert (row["reasons"], row["stale"]) == (["forgotten"], None)
    report = render_report(mixed_copy.store, TEXT)
    assert "forgotten" in report
    assert not [trace for trace in ("lentils", "kitchen.example/soup") if trace in report]
    assert mixed_copy.json("whatif", "--crawl", "a", "--set", "filtered.min_words=65")["filtered"]["newly_dropped"] == 2
