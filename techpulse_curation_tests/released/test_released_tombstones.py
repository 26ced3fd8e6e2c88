"""Tombstones that earlier commits wrote for `PAGES`, each in a bare `<article>`. They are never written again."""

import json
from pathlib import Path

import pyarrow as pa
import pytest

from techpulse_curation.store.screen import TakedownScreen
from techpulse_curation.store.tombstones import digest
from techpulse_curation.text.contents import fingerprints
from techpulse_curation_tests.shell import write_crawl
from techpulse_curation_tests.text.extracted.samples import extract
from techpulse_curation_tests.text.forms import LEAD, PAGES

STORED = [json.loads(line) for line in Path(__file__).with_name("tombstones.jsonl").read_text().splitlines()]
FRAME = "<nav><a href='/'>Mirror</a></nav><main><article>{}</article></main><footer>All rights reserved.</footer>"


def takedowns_of(commit, store):
    """Gives a function that names, for each document, the pages whose takedowns catch it."""
    for row in (row for row in STORED if row["commit"] == commit):
        store.files.write(f"tombstones/{row['file']}", json.dumps(row["tombstone"]).encode())
    screen = TakedownScreen.of(store)

    def caught(texts):
        nothing = dict.fromkeys(("url", "canonical_url", "source_id"), pa.nulls(len(texts), pa.string()))
        found = screen.catches(pa.table({"id": texts, "text": texts, **nothing}), fingerprints)
        return [[screen.tombstones[number].target[8:].partition(".")[0] for number in each] for each in found]

    return caught


@pytest.mark.parametrize("commit", ["8861c05", "6abce2b"])
@pytest.mark.parametrize("markdown", [True, False])
def test_a_copy_of_a_page_is_caught_at_another_address_and_in_another_frame(store, commit, markdown):
    takedowns_of(commit, store)
    pages = [*(page.html for page in PAGES.values()), f"<p>{LEAD}</p>", PAGES["short"].html.replace("Stop", "Wait")]
    rows = [{"url": f"https://{number}.test/", "html": FRAME.format(page)} for number, page in enumerate(pages)]
    reasons = [row["reasons"] for row in extract(store, rows, markdown=markdown).ledger]
    assert reasons == [["forgotten"]] * len(PAGES) + [[], []]


def test_a_copy_of_the_text_that_was_taken_down_is_caught(store):
    text = "Reset\n\nJane runs make clean first.\n\n- Stop.\n- Start."
    assert takedowns_of("8861c05", store)([text, text.replace("Stop", "Wait")]) == [["short"], []]


def test_a_sketch_catches_a_near_copy_in_markdown(store):
    names = ["steps", "nested", "quoted"]
    texts = [f"# Copied\n\n{PAGES[name].markdown}" for name in names]
    assert takedowns_of("6abce2b", store)(texts) == [[name] for name in names]


def test_the_hash_of_a_text_without_its_markup_stays_valid():
    (forms,) = fingerprints(pa.table({"text": [PAGES["short"].markdown]}))
    assert forms[1] == "reset jane runs make clean first. stop. start."
    assert digest(forms[1]) == "644c6b3f345e3fcd789661573ed3df88"


@pytest.mark.slow
def test_a_new_takedown_catches_a_text_in_its_other_forms(shell, tmp_path):
    short, steps = PAGES["short"], PAGES["steps"]
    shell("run", write_crawl(tmp_path / "a.jsonl", [short.markdown, steps.markdown]), "--crawl", "a", "--until", "raw")
    shell("forget", "a-0", "a-1")
    bare = "Reset\nJane runs make clean first.\nStop.\nStart."
    bullets = "\n".join(f"* {line.partition('. ')[2]}" for line in steps.plain.split("\n")[2:])
    copies = [short.plain, bare, f"> {bare}", f"{LEAD} Copied.\n{bullets}", LEAD]
    shell("run", write_crawl(tmp_path / "b.jsonl", copies), "--crawl", "b", "--until", "raw")
    assert [row["reasons"] for row in shell.rows("ledger", "--crawl", "b")] == [["forgotten"]] * 4 + [[]]
