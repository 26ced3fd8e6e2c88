from techpulse_curation.store import s3
from techpulse_curation_tests.shell import Shell


def test_outside_a_deployment_it_checks_the_bucket_and_says_where_to_run_the_rest(s3_bucket, monkeypatch):
    monkeypatch.setenv("TECHPULSE_DROPS", "s3://no-such-bucket/incoming")
    shell = Shell(s3_bucket.uri("store"))
    output = shell.attempt("preflight")
    bucket, drops, *rest = output.out.splitlines()
    assert bucket.split()[:2] == ["ok", "bucket"]
    assert (
        drops == "FAILED  drops     there is no s3://no-such-bucket/incoming/: the bucket no-such-bucket does not exist"
    )
    assert ["kubectl exec" in line for line in rest] == [True] * 3
    assert (output.status, output.err) == (1, "error: not ready: drops, database, cluster, GPUs\n")
    assert shell.store.files.sizes("") == {}


def test_a_server_that_ignores_conditional_writes_is_found_out(s3_bucket):
    def drop_the_condition(params, **_):
        del params["IfNoneMatch"]

    s3.client().meta.events.register("provide-client-params.s3.PutObject", drop_the_condition)
    try:
        assert "ignores conditional PUT" in Shell(s3_bucket.uri()).attempt("preflight").out
    finally:
        s3.client().meta.events.unregister("provide-client-params.s3.PutObject", drop_the_condition)
