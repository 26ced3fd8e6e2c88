import json
import time
from pathlib import Path

import pytest

from techpulse_curation.core.crawl import Crawl
from techpulse_curation.engine.freshness import why_stale
from techpulse_curation.errors import UserError
from techpulse_curation.models.endpoint import ATTEMPTS, REASONING_TOKENS
from techpulse_curation.models.replies import FOR_SAMPLES, ReplyFolder
from techpulse_curation.store.tombstones import Tombstone
from techpulse_curation.text.pipeline import TEXT as PIPELINE
from techpulse_curation_tests.releases.releases import Dataset, blend, export, without_documents
from techpulse_curation_tests.support import job, run_stage
from techpulse_curation_tests.text.synthetic.model import completion

LONG = "The board draws less power than the old one and runs cooler under load, says the maker of the new chip today"


def articles(count):
    return [f"Chip{number} costs $text and is out." for number in range(count)]


def synthesize(store, model, others=(), **keys):
    keys = {"endpoint": model.address, "model": "writer", "kinds": ["summary"]} | keys
    crawl = Crawl(
        PIPELINE, key="2026-01", settings={f"synthetic.{key}": value for key, value in keys.items()} | dict(others)
    )
    return Dataset(store, run_stage(crawl.job("synthetic", store)).manifest)


def reasons(result):
    return [" ".join(row["reasons"]) for row in result.ledger]


def everything_in(store):
    return b"".join(file.read_bytes() for file in Path(store.files.location()).rglob("*.json"))


def test_each_kind_becomes_a_chat_that_names_its_source(store, model, tmp_path):
    (document,) = export(store, [{"text": articles(1)[0], "url": "https://a.example/"}]).documents
    result = synthesize(store, model, kinds=["instruction", "summary", "dialogue", "entities"])
    chats = {row["kind"]: [(each["role"], each["content"]) for each in row["messages"]] for row in result.rows()}
    assert chats["instruction"] == [("user", "What is Chip0?"), ("assistant", "Chip0 is a chip.")]
    assert chats["summary"] == [
        ("user", f"Summarize this article.\n\n{document['text']}"),
        ("assistant", "Chip0 is out."),
    ]
    assert [role for role, _ in chats["dialogue"]] == ["user", "assistant"] * 2
    assert json.loads(chats["entities"][1][1]) == [{"name": "Chip0", "type": "product"}]
    for row in result.rows():
        assert (row["source_id"], row["url"], row["model"]) == (document["id"], document["url"], "writer")
        assert row["model_written"] is True
        assert row["prompt_version"] == result.manifest.origin.models[f"prompt for {row['kind']}"]
    assert all(document["text"] in request["messages"][0]["content"] for request in model.requests)
    assert model.address not in (result.folder / "README.md").read_text()
    assert result.faults == []
    loaded = pytest.importorskip("datasets").load_dataset(str(result.folder), cache_dir=str(tmp_path / "cache"))
    assert list(loaded["train"]) == result.rows()


def test_bad_replies_are_ledger_drops(store, model):
    responses = {
        "": completion('<think>{hm}</think>Here:\n```json\n{"summary": "Fine.", "mood": 1}\n```'),
        "cut_off": completion('{"summary": "It st', "length"),
        "refused": completion(None, "content_filter"),
        "request_failed": (400, {"error": "the prompt is too long"}),
    }
    malformed = [*map(completion, ("No JSON", {"summary": "..."}, {"summary": [1]}, None))]
    model.scripts = {f"Chip{number}": [each] for number, each in enumerate([*responses.values(), *malformed])}
    export(store, articles(len(model.scripts)))
    result = synthesize(store, model)
    assert reasons(result) == [*responses, *["malformed_reply"] * len(malformed)]
    assert all(row["detail"] for row in result.ledger[1:])
    assert result.faults == []


def test_entities_that_the_document_lacks_are_no_sample(store, model):
    export(store, articles(1))
    model.scripts["Chip0"] = [completion({"entities": [{"name": "Acme", "type": "organization"}]})]
    assert reasons(synthesize(store, model, kinds="entities")) == ["ungrounded"]


def test_passing_faults_are_retried_and_a_pause_is_kept(store, model):
    export(store, articles(2))
    model.scripts["Chip0"] = [(503, {}), (None, None), (500, {}), (429, {}, {"Retry-After": "1"})]
    model.scripts["Chip1"] = [(500, {})] * ATTEMPTS
    assert reasons(synthesize(store, model, concurrency=1)) == ["", "request_failed unanswered"]
    assert model.times[4] - model.times[3] >= 1


def test_a_run_that_fails_resumes_without_paying_twice(store, model):
    export(store, articles(8))
    model.scripts["Chip5"] = [(503, {})] * ATTEMPTS
    with pytest.raises(UserError, match="503"):
        synthesize(store, model)
    assert store.current("synthetic", "2026-01") is None
    assert reasons(synthesize(store, model)) == [""] * 8
    synthesize(store, model, concurrency=2, endpoint=f"{model.address}/chat/completions")
    assert list(model.served.values()) == [1] * 8


@pytest.mark.parametrize(("status", "cause"), [(401, "OPENAI_API_KEY"), (404, "no such model"), (400, "in a row")])
def test_a_fault_that_meets_every_request_stops_the_run_and_hides_the_key(store, model, monkeypatch, status, cause):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret\n")
    export(store, articles(200))
    model.scripts[None] = [(status, {"error": "no such model for sk-secret"})] * 200
    with pytest.raises(UserError, match=cause) as raised:
        synthesize(store, model, concurrency=1)
    assert "sk-secret" not in str(raised.value)
    assert len(model.requests) < 30

    model.scripts.clear()
    synthesize(store, model, max_requests=2)
    assert model.keys == {"Bearer sk-secret"}
    assert b"sk-secret" not in everything_in(store)


def test_concurrency_and_rate_are_bounded(store, model):
    export(store, articles(9))
    model.delay = 0.05
    synthesize(store, model, concurrency=3, max_requests=6)
    assert model.busiest <= 3
    started = time.monotonic()
    synthesize(store, model, concurrency=3, requests_per_minute=300)
    assert model.times[-1] - started >= 2 * 60 / 300


@pytest.mark.parametrize(("key", "small", "large"), [("max_requests", 3, 5), ("max_tokens", 300, 450)])
def test_a_budget_stops_it_and_a_larger_one_goes_on(store, model, key, small, large):
    export(store, articles(8))
    for budget, reached in ((small, 3), (large, 5)):
        result = synthesize(store, model, concurrency=8, **{key: budget})
        assert reasons(result) == [""] * reached + ["over_budget"] * (8 - reached)
        assert len(model.requests) == reached


def test_a_judge_scores_and_its_threshold_costs_nothing_to_change(store, model):
    export(store, articles(3))
    model.scripts = {
        ("Chip0", "Judgement"): [completion({"score": 2})],
        ("Chip1", "Judgement"): [completion({"score": 9})],
    }
    result = synthesize(store, model, judge_model="judge")
    assert reasons(result) == ["low_score", "not_scored", ""]
    assert [row["signals"]["score"] for row in result.ledger] == [2, None, 5]
    assert reasons(synthesize(store, model, judge_model="judge", min_score=2, max_requests=5))[::2] == [
        "",
        "over_budget",
    ]
    assert len(model.requests) == 6


def test_a_reward_model_is_shown_the_chat(store, model):
    export(store, articles(2))
    model.scripts["Chip0", None] = [completion("reward:-19.5", "length")]
    result = synthesize(store, model, reward_model="reward", min_score=0, concurrency=1)
    assert [(row["signals"]["score"], row["reasons"]) for row in result.ledger] == [(-19.5, ["low_score"]), (1.5, [])]
    assert model.requests[-1] == {"model": "reward", "messages": result.rows()[0]["messages"]}


def test_samples_are_deduplicated_redacted_and_decontaminated(store, model, tmp_path):
    item = "Janet sells sixteen duck eggs at the market every day for two dollars each egg"
    (tmp_path / "test.jsonl").write_text(json.dumps({"question": item}))
    summaries = [LONG, f"{LONG.upper()}!", f"{LONG} again", "Write to jane.doe@gmail.com.", f"As we know, {item}."]
    model.scripts = {f"Chip{number}": [completion({"summary": each})] for number, each in enumerate(summaries)}
    export(store, articles(5))
    result = synthesize(store, model, {"filtered.benchmarks": [str(tmp_path / "test.jsonl")]})
    assert reasons(result) == ["", "exact_duplicate", "near_duplicate", "", "contaminated"]
    assert result.ledger[2]["duplicate_of"] == result.ledger[0]["id"]
    assert result.rows()[1]["messages"][1]["content"] == "Write to [EMAIL]."
    assert result.ledger[3]["edits"] == {"redacted_email": 1}
    assert "jane.doe" not in result.documents[1]["text"]


def test_an_edited_template_is_a_new_prompt_version(store, model, tmp_path):
    export(store, articles(1))
    (built_in,) = synthesize(store, model).rows()
    (tmp_path / "Summary.TXT").write_bytes(b"\xef\xbb\xbfFor $5, sum up:\r\n\r\n$text\r\n")
    (edited,) = synthesize(store, model, prompts=str(tmp_path), request_options={"temperature": None}).rows()
    assert model.requests[1]["messages"][0]["content"] == f"For $5, sum up:\n\n{articles(1)[0]}"
    assert "temperature" not in model.requests[1]
    assert edited["prompt_version"] != built_in["prompt_version"]

    (tmp_path / "Summary.TXT").write_text("Sum up {text}")
    with pytest.raises(UserError, match=r"where \$text goes"):
        synthesize(store, model, prompts=str(tmp_path))
    (tmp_path / "Summary.TXT").rename(tmp_path / "summaries.txt")
    with pytest.raises(UserError, match="did you mean summary"):
        synthesize(store, model, prompts=str(tmp_path))


@pytest.mark.parametrize("url", ["localhost:8000", "http://me:pw@localhost/v1", "http://localhost/v1?key=1"])
def test_an_endpoint_is_a_plain_base_url(store, model, url):
    with pytest.raises(UserError, match=r"synthetic\.endpoint"):
        synthesize(store, model, endpoint=url)


def test_a_blend_keeps_each_sample_on_the_side_of_its_source(store, model):
    export(store, articles(40))
    synthesize(store, model)
    assert len(blend(store).rows()) == 40
    export(store, articles(39))
    release = blend(store, synthetic=True, validation=0.5)
    sides = {row["id"]: row["split"] for row in release.documents}
    samples = [row for row in release.documents if row["model_written"]]
    assert {row["split"] for row in samples} == {"train", "validation"}
    assert [row["split"] for row in samples] == [sides[row["source_id"]] for row in samples]
    assert release.manifest.tally.reasons == {"source_gone": 1}
    assert "synthetic/2026-01" in release.manifest.pinned_versions
    assert release.faults == []
    mixed = blend(store, source_shares={"synthetic": 0.25}).rows()
    assert (len(mixed), sum(row["model_written"] for row in mixed)) == (52, 13)


def test_a_documents_samples_and_replies_can_be_taken_out_without_an_endpoint(store, model):
    gone = export(store, articles(3)).documents[1]["id"]
    before = synthesize(store, model, kinds=["summary", "dialogue"], judge_model="judge")
    asked = len(model.requests)
    after = Dataset(store, without_documents(store, "synthetic", "2026-01", [gone]))
    assert after.rows() == [row for row in before.rows() if row["source_id"] != gone]
    assert reasons(after) == ["", "", "forgotten", "forgotten", "", ""]
    assert (after.faults, len(model.requests)) == ([], asked)

    ReplyFolder(store, FOR_SAMPLES, "2026-01").clear([gone, ".."], about="exported")
    assert b"Chip1" not in everything_in(store)
    assert b"Chip2" in everything_in(store)


@pytest.mark.parametrize(
    "outage",
    [
        [(200, b"<title>Log in</title>")],
        [(200, {"error": {"message": "overloaded"}})],
        [(200, {"choices": [{"message": {"content": ""}, "finish_reason": "error"}]})],
        [(500, {})] * ATTEMPTS,
    ],
)
def test_a_request_without_an_answer_is_asked_again_and_no_other(store, model, outage):
    export(store, articles(3))
    model.scripts = {"Chip1": list(outage), "Chip2": [(400, {"error": "the prompt is too long"})] * 9}
    first = synthesize(store, model)
    assert ["unanswered" in row["reasons"] for row in first.ledger] == [False, True, False]
    stage = job("synthetic", store, "2026-01", **first.manifest.origin.recipe)
    assert str(why_stale(stage, first.manifest, deep=True)) == "some of its requests got no answer"

    second = synthesize(store, model)
    assert reasons(second) == ["", "", "request_failed"]
    assert (why_stale(stage, second.manifest, deep=True) or None, model.served["Chip0", "Summary"]) == (None, 1)
    assert synthesize(store, model).manifest == second.manifest


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        ((400, {"error": "You have reached your specified API usage limits"}), "usage limits"),
        ((400, {"error": "Model is not loaded"}), "not loaded"),
        ((200, {"error": "Busy", "choices": [{"message": {"content": ""}}]}), "Busy"),
        ((400, {"error": "Your credit balance is too low"}), "credit"),
        ((200, b"<title>Log in</title>"), "Log in"),
    ],
)
def test_an_empty_account_or_a_login_page_stops_the_run(store, model, response, cause):
    export(store, articles(3))
    model.scripts[None] = [response] * 3
    with pytest.raises(UserError, match=cause):
        synthesize(store, model)
    model.scripts.clear()
    assert reasons(synthesize(store, model)) == [""] * 3


@pytest.mark.parametrize("budget", [{"max_requests": 3}, {"max_tokens": 300}])
def test_replies_that_cannot_be_parsed_count_against_the_budget(store, model, budget):
    export(store, articles(8))
    model.scripts[None] = [(200, {"usage": {"total_tokens": 100}}), completion("No JSON"), completion([{"a": 1}])]
    assert reasons(synthesize(store, model, **budget))[3:] == ["over_budget"] * 5
    assert len(model.requests) == 3


def test_a_reasoning_model_is_asked_without_what_it_refuses(store, model):
    export(store, articles(6))
    model.refused = ("max_tokens", "temperature")
    assert reasons(synthesize(store, model, judge_model="judge")) == [""] * 6
    assert {request["max_completion_tokens"] for request in model.requests} == {REASONING_TOKENS}
    synthesize(store, model, request_options={"max_tokens": 3000})
    assert model.requests[-1]["max_completion_tokens"] == 3000
    with pytest.raises(UserError, match="take temperature out"):
        synthesize(store, model, request_options={"temperature": 0.2})


def test_no_document_is_sent_while_a_takedown_is_unfinished(store, model):
    export(store, articles(1))
    Tombstone(target="a.example").save(store)
    with pytest.raises(UserError, match="takedown is unfinished"):
        synthesize(store, model)
    assert model.requests == []
