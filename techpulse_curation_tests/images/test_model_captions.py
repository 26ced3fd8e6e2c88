import base64
import io
import json
import time

import pytest
from PIL import Image

from techpulse_curation.core import Subject
from techpulse_curation.errors import PassingFault, UserError
from techpulse_curation.images.annotated.models import WriteCaptions
from techpulse_curation.images.pipeline import IMAGES
from techpulse_curation.models import endpoint
from techpulse_curation.models.vision_language import VisionLanguageModel, Written
from techpulse_curation.operations.removal.versions import clear_caches
from techpulse_curation_tests.images.captioning import annotated, job_of, seed_pictures
from techpulse_curation_tests.images.drawing import chart, encoded, folder_of, photo
from techpulse_curation_tests.loopback import serving
from techpulse_curation_tests.text.synthetic.model import completion


class Server:
    """It knows a picture by its width."""

    def __init__(self):
        self.keys, self.scripts, self.requests, self.pictures, self.signed = {}, {}, [], [], set()

    def __call__(self, method, path, headers, body):
        request = json.loads(body)
        kind, _, data = request["messages"][0]["content"][0]["image_url"]["url"].partition(",")
        assert (path, kind) == ("/v1/chat/completions", "data:image/jpeg;base64")
        picture = Image.open(io.BytesIO(base64.b64decode(data)))
        self.requests.append(request)
        self.pictures.append(picture)
        self.signed.add(headers["Authorization"])
        good = completion({"caption": f"It is {picture.width}\nwide.", "tags": ["Grey.", "grey", " flat ", "-"]})
        return self.scripts.get(picture.width, good)

    def asked(self):
        """Since the last call."""
        widths, self.pictures = sorted(each.width for each in self.pictures), []
        return widths


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(endpoint, "FIRST_PAUSE", 0.001)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with serving(stand_in := Server()) as address:
        stand_in.keys = {"endpoint": f"{address}/v1", "model": "seer"}
        yield stand_in


def of_widths(*widths, **columns):
    return [{"id": f"{width:032x}", "picture": encoded(Image.new("L", (width, 8), 99))} | columns for width in widths]


def warnings(result):
    (check,) = WriteCaptions.checks
    return check.examine(Subject(job_of(result.store, "annotated"), result.manifest, map)).faults


def test_a_models_words_are_marked_and_redacted_and_replace_no_persons(store, server, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2")
    server.scripts[11] = completion(
        '```json\n{"caption": "It says jo@northwind-labs.com.", "tags": ["jo@northwind-labs.com"]}```'
    )
    exif = Image.Exif()
    exif[315] = "Jo"
    large = {"picture": encoded(Image.new("L", (3000, 30)), exif=exif), "kind": "graphic"}
    result = annotated(store, [*of_widths(10, 11, captions=["Mine"]), large], concurrency=1, **server.keys)
    assert [(row["caption"], row["model_caption"], row["model_tags"], row["model"]) for row in result.documents] == [
        ("Mine", "It is 10 wide.", ["grey", "flat"], "seer"),
        ("Mine", "It says [EMAIL].", ["[EMAIL]"], "seer"),
        (None, "It is 1024 wide.", ["grey", "flat"], "seer"),
    ]
    prompts = [each["messages"][0]["content"][1]["text"] for each in server.requests]
    assert [each.split()[2] for each in prompts] == ["photo", "photo", "graphic"]
    assert (server.signed, warnings(result), dict(server.pictures[2].getexif())) == ({"Bearer hunter2"}, [], {})
    assert not any(b"hunter2" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_only_a_new_question_is_asked(store, server):
    rows = [*of_widths(10, 11), *of_widths(12, kind="graphic")]
    first = annotated(store, rows, **server.keys)
    assert server.asked() == [10, 11, 12]
    again = annotated(store, rows[::-1], shard_rows=1, redact=False, **server.keys)
    assert (server.asked(), again.documents) == ([], first.documents[::-1])
    annotated(store, graphic_prompt="Name the axes.", **server.keys)
    assert server.asked() == [12]
    annotated(store, **server.keys | {"model": "another"})
    assert server.asked() == [10, 11, 12]


def test_a_broken_run_loses_no_reply(store, server):
    server.scripts[12] = 503, {}
    with pytest.raises(PassingFault):
        annotated(store, of_widths(10, 11, 12), concurrency=1, **server.keys)
    assert server.asked() == [10, 11, *[12] * endpoint.ATTEMPTS]
    server.scripts.clear()
    assert (len(annotated(store, **server.keys).documents), server.asked()) == (3, [12])


def test_each_failure_is_told_and_only_the_servers_own_are_tried_again(store, server):
    server.scripts = {
        11: (400, {"error": "content policy"}),
        12: completion("I see a grey strip."),
        13: completion('{"caption": "It', "length"),
        14: completion(None, "content_filter"),
        15: (500, {}),
        16: (200, b"<html>Log in</html>"),
    }
    result = annotated(store, [*of_widths(*range(10, 17)), {"picture": b"\xff\xd8 cut"}], 2, **server.keys)
    assert [row["model"] for row in result.documents] == ["seer", None, None, None, None]
    assert [row["reasons"] for row in result.ledger] == [[]] * 5 + [["unanswered"]] * 2 + [["truncated"]]
    details = ("HTTP 400", "not the caption", "limit of tokens", "declined", "HTTP 500", "HTTP 200")
    assert all(words in row["detail"] for words, row in zip(details, result.ledger[1:], strict=False))
    assert [each.split()[:2] for each in warnings(result)] == [["2", "requests"], ["5", "pictures"]]
    server.scripts.clear()
    server.asked()
    assert (len(annotated(store, **server.keys).documents), server.asked()) == (7, [15, 16])


@pytest.mark.parametrize("count", [2, 40])
def test_a_server_that_reads_no_pictures_stops_the_run_and_is_asked_again(store, server, count):
    server.scripts = dict.fromkeys(range(100), (400, {"error": "this model takes text alone"}))
    with pytest.raises(UserError, match=r"requests in a row failed.*text alone"):
        annotated(store, of_widths(*range(10, 10 + count)), concurrency=1, **server.keys)
    assert len(server.asked()) < 20
    server.scripts.clear()
    assert [row["model"] for row in annotated(store, **server.keys).documents] == ["seer"] * count


def test_the_rate_holds_across_shards(store, server):
    seed_pictures(store, "deduped", of_widths(*range(10, 15)), shard_rows=1)
    started = time.monotonic()
    annotated(store, requests_per_minute=600, **server.keys)
    assert time.monotonic() - started >= 0.4


def test_replies_go_with_their_pictures_and_with_their_crawl(store, server):
    annotated(store, of_widths(10, 11, 12), **server.keys)
    seed_pictures(store, "deduped", of_widths(10, 11))
    clear_caches(store, IMAGES, "a", {f"{11:032x}"})
    assert store.files.names("images/replies/a") == [f"{10:032x}"]
    clear_caches(store, IMAGES, "a", None)
    assert store.files.sizes("images/replies") == {}


@pytest.mark.slow
def test_a_takedown_deletes_its_reply_and_asks_nothing_again(shell, server, tmp_path):
    folder_of(tmp_path / "in", {f"{width}.jpg": photo(width, (width, 240)) for width in (300, 310, 320)})
    keys = (f"--set=images.annotated.{key}={value}" for key, value in server.keys.items())
    shell("run", tmp_path / "in", "--crawl=a", "--pipeline=images", *keys)
    assert server.asked() == [300, 310, 320]
    replies = tmp_path / "store/images/replies/a"
    first, *others = sorted(each.name for each in replies.iterdir())
    shell("forget", first)
    assert (sorted(each.name for each in replies.iterdir()), server.asked()) == (others, [])
    shell("remove", "a")
    assert not replies.exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"endpoint": "http://127.0.0.1:9/v1"}, "endpoint has no effect without images.annotated.model"),
        ({"photo_prompt": "Describe it."}, "photo_prompt has no effect"),
        ({"model": "m", "requests_per_minute": 5}, "without images.annotated.endpoint"),
        ({"model": "m", "endpoint": "http://me:hunter2@127.0.0.1/v1"}, "cannot be that"),
        ({"model": "m", "endpoint": "http://127.0.0.1:9", "request_options": {"top_p": "x"}}, "images.annotated.req"),
    ],
)
def test_a_setting_that_cannot_take_effect_is_refused(store, keys, message):
    with pytest.raises(UserError, match=message):
        job_of(store, "annotated", **keys).rehearse()


def test_of_a_local_models_answers_only_whole_sentences_and_tags_stay(store, tmp_path, monkeypatch):
    answers = [
        [Written("A strip", True), Written("1. Strip\n2. strip\n3. 4K screen.", True)],
        [Written("It is grey. It is 1.5 m and", False), Written("grey, flat, lo", False)],
        [Written("It goes on and", False), Written("grey", True)],
    ]
    (tmp_path / "config.json").write_text("{}")
    monkeypatch.setattr(VisionLanguageModel, "require", lambda self: None)
    monkeypatch.setattr(VisionLanguageModel, "answer", lambda *_: answers.pop(0))
    result = annotated(store, of_widths(10, 11, 12), model=str(tmp_path))
    assert [(row["model_caption"], row["model_tags"], row["model"]) for row in result.documents] == [
        ("A strip", ["strip", "4k screen"], tmp_path.name),
        ("It is grey.", ["grey", "flat"], tmp_path.name),
        (None, None, None),
    ]
    assert annotated(store, model=str(tmp_path), redact=False).documents == result.documents


@pytest.mark.models
def test_smolvlm_reads_a_charts_title(store):
    name = "HuggingFaceTB/SmolVLM-256M-Instruct"
    (row,) = annotated(store, [{"picture": encoded(chart(1), "PNG"), "kind": "graphic"}], model=name).documents
    assert row["model"] == name
    assert "requests per second" in row["model_caption"].lower()
    assert row["model_tags"]


@pytest.mark.models
def test_a_model_that_cannot_write_is_refused_before_the_run(store):
    with pytest.raises(UserError, match=r"dinov2-small"):
        job_of(store, "annotated", model="facebook/dinov2-small").rehearse()
