import json
import shlex

import pytest

from techpulse_curation.browser.pages import labelling
from techpulse_curation_tests.browsing.visitor import Visitor
from techpulse_curation_tests.lineage.crawls import SOUP, curate


def saved(visitor):
    return [json.loads(line) for line in visitor.labels.read_text("utf-8-sig").splitlines()]


def queue(page):
    return [href.rpartition("=")[2] for _, href in page.links(".progress a")]


def shown(page):
    return page.css("[name=document]")[0].attributes["value"]


def test_it_offers_what_label_would_choose_and_saves_the_same_rows(own, tmp_path):
    own.shell("label", "--crawl", "a", "--out", tmp_path / "blank.jsonl")
    blank = [json.loads(line) for line in (tmp_path / "blank.jsonl").read_text().splitlines()]
    assert queue(own("/label")) == [row["id"] for row in blank]
    assert shown(own.post(crawl="a", document=blank[0]["id"], verdict="yes")) == blank[1]["id"]
    assert saved(own) == [blank[0] | {"on_topic": "yes"}]


@pytest.mark.slow
def test_a_label_outlasts_a_reload_and_a_restart_and_can_be_changed_or_undone(own):
    first, second, *_ = queue(own("/label"))
    own.post(crawl="a", document=first, verdict="yes")
    assert shown(own("/label")) == second
    assert own("/label", document=first).text("[aria-pressed=true]") == "Yes y"
    again = Visitor(own.shell)
    assert first not in queue(again("/label"))
    again.post(crawl="a", document=first, verdict="no")
    again.post(crawl="a", about="quality", document=first, verdict="High")
    assert [(row["on_topic"], row["quality"]) for row in saved(own)] == [("no", "High")]
    for about in ("topic", "quality"):
        again.post(crawl="a", about=about, document=first, verdict="clear")
    assert [(row["on_topic"], row["quality"]) for row in saved(own)] == [(None, None)]
    assert shown(Visitor(own.shell)("/label")) == first


@pytest.mark.slow
def test_the_command_that_it_shows_teaches_the_labels(own):
    page = own.post(crawl="a", document=own.id_of("article-3"), verdict="no", alone=1)
    key, _, files = shlex.split(page.text(".terminal code"))[3].partition("=")
    curate(own.shell, "a", classified={"labels": json.loads(files)})
    assert (key, own.shell.json("explain", "article-3")[-1]["reasons"]) == ("classified.labels", ["off_topic"])


def test_another_round_has_other_documents(own, monkeypatch):
    monkeypatch.setattr(labelling, "USUAL_LIMIT", 2)
    first, skipped = queue(own("/label"))
    own.post(crawl="a", document=first, verdict="yes")
    assert own("/label", end=1).text("h1") == "You have labelled 1 of 2"
    page = own.post(crawl="a")
    assert (len({*queue(page)}), queue(page)[:3]) == (4, [first, skipped, shown(page)])


def test_rows_that_were_typed_into_the_file_stay_as_they_are(own):
    typed = '{"text":  "A text of my own.", "on_topic": true, "note": "keep"}'
    own.labels.write_text(f"\ufeff{typed}\r\n\r\n")
    own.post(crawl="a", document=own.id_of("soup"), verdict="no")
    assert own.labels.read_text().splitlines()[0] == typed
    assert len(saved(own)) == 2


def test_a_file_of_other_data_is_never_replaced(own):
    own.labels.write_text('{"text": "a crawl"}\n')
    assert "line 1 of" in own.post(400, crawl="a", document=own.id_of("soup"), verdict="no").text().lower()
    assert own.labels.read_text() == '{"text": "a crawl"}\n'


@pytest.mark.parametrize(
    ("name", "verdict", "status"), [("soup", "maybe", 400), ("soup", "", 400), ("german", "no", 404)]
)
def test_what_cannot_be_a_label_is_not_saved(visit, name, verdict, status):
    visit.post(status, crawl="a", document=visit.id_of(name), verdict=verdict)
    assert not visit.labels.exists()


def test_the_file_must_be_json_lines(mixed, tmp_path):
    assert ".jsonl" in mixed.refusal("browse", "--port", 0, "--labels", tmp_path / "labels.csv")


def test_a_crawl_without_scores_says_how_to_get_them(own):
    curate(own.shell, "b", [{"text": "Only read."}], until="raw")
    assert "run it as far as classified" in own("/label").text()


@pytest.mark.slow
def test_a_label_that_contradicts_another_file_is_refused(own, tmp_path):
    (earlier := tmp_path / "earlier.jsonl").write_text(json.dumps({"text": SOUP, "on_topic": "yes"}))
    curate(own.shell, "a", classified={"labels": [str(earlier)]})
    refusal = own.post(400, crawl="a", document=own.id_of("soup"), verdict="no", alone=1)
    assert ("earlier.jsonl, line 1 says yes" in refusal.text(), own.labels.exists()) == (True, False)
