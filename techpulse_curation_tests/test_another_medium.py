"""A whole pipeline for another medium, in this one file. Recordings are cut at their silences, which are zero bytes."""

from functools import partial
from pathlib import Path

import dagster as dg
import pyarrow as pa
import pytest

import techpulse_curation as tp
from techpulse_curation.core import Batch, Measure, Pipeline, Reason, Section, Stage, Step, terms
from techpulse_curation.core.pipeline import Media
from techpulse_curation.core.rules import Rules
from techpulse_curation.pipelines import PIPELINES
from techpulse_curation.sources.step import ReadFiles
from techpulse_curation.store.payloads import PAYLOAD
from techpulse_curation.store.schema import IDENTITY, document_id
from techpulse_curation_tests.browsing.visitor import Visitor

SOUND = pa.schema([*IDENTITY, pa.field("canonical_url", pa.string()), PAYLOAD])


def read(crawl, source):
    row = {"id": document_id(crawl, source.name, ""), "source_id": source.name, "crawl": crawl}
    with source.file.open() as stream:
        yield Batch(pa.Table.from_pylist([row], SOUND), evidence={"file": [source.name]}).holding([stream.read()])


class ReadRecordings(ReadFiles[Section]):
    """Reads each file as one recording."""

    schema = SOUND

    def plan(self, work, tasks):
        return [partial(read, self.job.crawl, source) for source in self.listed]


class CutAtSilences(Step[Section]):
    """Makes a clip of each stretch of sound."""

    makes_parts = screens_takedowns = True

    def apply(self, batch):
        recordings = map(self.store.read_payload, batch.documents["payload"].to_pylist())
        clips = [(row, clip) for row, sound in enumerate(recordings) for clip in sound.split(b"\0")]
        return batch.split([row for row, _ in clips]).holding([None] * len(batch) + [clip for _, clip in clips])


class LengthSettings(Section):
    min_samples: int | None = 4
    """The fewest samples."""


class Length(Measure[LengthSettings]):
    """Drops clicks."""

    signals = terms(samples="The length of the clip.")
    reasons = terms(click=Reason("It is too short to be speech.", "min_samples"))

    def apply(self, batch):
        return batch.adding(signals={"samples": batch.documents.flatten()["payload.size"]})


def sound_of(store, document):
    return Media("audio/wav", store.read_payload(document["payload"]))


AUDIO = Pipeline(
    "audio",
    [Stage("raw", [ReadRecordings]), Stage("clips", [CutAtSilences]), Stage("filtered", [Length, Rules])],
    picture=lambda store, document: Media(
        "image/svg+xml" if document["payload"]["size"] == 2 else "image/png", b"wave"
    ),
    recording=sound_of,
)

RECORDINGS = {"a.wav": b"first words\0tk\0shared jingle", "b.wav": b"shared jingle\0other speech"}


@pytest.fixture
def sounds(shell, tmp_path, monkeypatch):
    monkeypatch.setitem(PIPELINES, "audio", AUDIO)
    (tmp_path / "in").mkdir()
    for name, content in RECORDINGS.items():
        (tmp_path / "in" / name).write_bytes(content)
    shell("run", tmp_path / "in", "--crawl", "a", "--pipeline", "audio")
    return shell


def payloads(shell):
    return sorted(file.read_bytes() for file in Path(shell.location, "payloads").rglob("*") if file.is_file())


def test_it_gets_assets_checks_a_job_and_keys_in_the_launchpad(sounds):
    definitions = tp.build_definitions()
    graph = definitions.resolve_asset_graph()
    parents = {
        key.to_user_string(): [each.to_user_string() for each in graph.get(key).parent_keys]
        for key in graph.get_all_asset_keys()
    }
    assert parents.items() >= {"audio/raw": [], "audio/clips": ["audio/raw"], "audio/filtered": ["audio/clips"]}.items()
    config = {"resources": {"crawl": {"config": {"audio": {"filtered": {"min_samples": 9}}}}}}
    assert dg.validate_run_config(definitions.resolve_job_def("curate_audio"), config)


def test_every_recording_and_every_clip_has_a_row_and_each_content_is_stored_once(sounds):
    status = sounds.json("status")["a"]
    counts = {asset: (each["state"], each["documents_in"], each["documents_out"]) for asset, each in status.items()}
    assert counts == {"audio/raw": ("fresh", 2, 2), "audio/clips": ("fresh", 7, 5), "audio/filtered": ("fresh", 5, 4)}
    assert status["audio/clips"]["bytes_in"] == sum(map(len, RECORDINGS.values()))
    assert payloads(sounds) == sorted({*RECORDINGS.values(), *b"\0".join(RECORDINGS.values()).split(b"\0")})
    assert len(tp.Store(sounds.location).documents("audio/filtered")) == 4
    assert "It is too short to be speech." in Path(sounds("report", "--pipeline", "audio").out.strip()).read_text()


def test_explain_goes_from_a_recording_to_its_clips_and_back(sounds):
    story = sounds("explain", "a.wav").out
    assert "Split into parts by audio/clips." in story
    assert "click: samples is 2, and must be at least 4" in story
    assert "See audio.filtered.min_samples." in story
    (click,) = (row for row in sounds.rows("ledger", "--asset", "audio/filtered") if row["reasons"])
    assert sounds.json("explain", click["id"])[0]["source"][0]["source_id"] == "a.wav"


def test_the_browser_shows_and_plays_its_previews_on_the_same_pages(sounds):
    visit = Visitor(sounds)
    kept = visit(dict(visit("/").links())["4"])
    assert [visit(each.attributes["src"]).html for each in kept.css(".thumbnail")] == ["wave"] * 4
    (click,) = visit(dict(visit("/crawls/a").links("#reasons a"))["click"]).links(".listed h3 a")
    story = visit(click[1])
    assert "To change that, set audio.filtered.min_samples." in story.text()
    source = story.css("video")[0].attributes["src"]
    assert visit(source).html == "tk"
    visit(source.replace("recording", "picture"), 415)
    assert visit("/rule", crawl="a", signal="samples", min=13).text("#newly-dropped") == "2"


@pytest.mark.slow
def test_its_keys_work_in_whatif_refresh_and_diff(sounds):
    change = ("--set", "audio.filtered.min_samples=13")
    assert sounds.json("whatif", "--crawl", "a", *change)["audio/filtered"]["newly_dropped"] == 2
    sounds("refresh", *change)
    assert sounds.json("diff", "a", "--pipeline", "audio")["verdicts"]["newly_dropped"] > 0
    assert (len(sounds.rows("cat", "audio/filtered")), sounds.stale()) == (2, [])


def test_a_lost_payload_is_noticed_and_made_again(sounds):
    next(
        file for file in Path(sounds.location, "payloads").rglob("*") if file.is_file() and file.read_bytes() == b"tk"
    ).unlink()
    assert sounds.stale() == ["audio/clips/a", "audio/filtered/a"]
    sounds("refresh")
    assert (b"tk" in payloads(sounds), sounds.stale()) == (True, [])


@pytest.mark.parametrize("named_by", ["its file", "a clip"])
@pytest.mark.slow
def test_forget_deletes_a_recording_with_its_clips_and_keeps_them_out(sounds, tmp_path, named_by):
    clip = next(row["id"] for row in sounds.rows("cat", "audio/clips") if row["payload"]["size"] == 2)
    sounds("forget", "a.wav" if named_by == "its file" else clip, "--keep-copies")
    left = sorted([RECORDINGS["b.wav"], b"shared jingle", b"other speech"])
    assert (payloads(sounds), sounds.stale()) == (left, [])
    sounds("run", tmp_path / "in", "--crawl", "b", "--pipeline", "audio")
    assert payloads(sounds) == left


@pytest.mark.slow
def test_prune_and_remove_delete_the_payloads_that_nothing_refers_to(sounds, tmp_path):
    (tmp_path / "in" / "a.wav").unlink()
    sounds("run", tmp_path / "in", "--crawl", "a", "--pipeline", "audio")
    sounds("prune", "--dry-run")
    assert b"first words" in payloads(sounds)
    sounds("prune")
    assert (len(payloads(sounds)), sounds.stale()) == (3, [])
    sounds("remove", "a")
    assert payloads(sounds) == []


def test_a_key_of_a_pipeline_that_is_not_run_is_refused(sounds, tmp_path):
    refusal = sounds.refusal(
        "run", tmp_path / "in", "--crawl", "a", "--pipeline", "audio", "--set", "filtered.min_words=3"
    )
    assert "belongs to the pipeline text" in refusal
