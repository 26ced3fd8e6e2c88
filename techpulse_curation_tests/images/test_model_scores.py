import json

import numpy as np
import pytest
from PIL import Image, ImageOps

from techpulse_curation.errors import UserError
from techpulse_curation.models.checkpoints import Checkpoint
from techpulse_curation.models.image_encoder import ImageEncoder
from techpulse_curation.models.vectors import unit
from techpulse_curation_tests.images.captioning import job_of, seed_pictures
from techpulse_curation_tests.images.drawing import chart, encoded, photo, screenshot
from techpulse_curation_tests.support import run_stage

SIGLIP, DINO = "google/siglip-base-patch16-224", "facebook/dinov2-small"
COLOURS = ("red", "lime", "blue")
SOUND = {"measurements": {"ink": 0.5, "sharpness": 0.5, "highlights": 0.9, "shadows": 0.1}}


def of_colour(colour, caption=None, **columns):
    return SOUND | {"picture": encoded(Image.new("RGB", (8, 8), colour), "PNG"), "captions": [caption]} | columns


def filtered(store, rows=None, shard_rows=1000, **keys):
    if rows is not None:
        seed_pictures(store, "extracted", rows, shard_rows)
    return run_stage(job_of(store, "filtered", **keys)).ledger


@pytest.fixture
def colours(tmp_path, monkeypatch):
    """A model that knows colours by their names. It gives its recipe keys, and the colours that it has been shown."""
    (folder := tmp_path / "model").mkdir()
    (folder / "config.json").write_text(json.dumps({"text_config": {}, "vision_config": {}}))
    (folder / "preprocessor_config.json").write_text(json.dumps({"size": 8}))
    shown = []

    def embed(self, images):
        shown.extend(pixels := [image.getpixel((0, 0)) for image in images])
        return unit(np.array([[*each, 50] for each in pixels], np.float32))

    def embed_texts(self, texts):
        named = [[name in text.split() for name in COLOURS] for text in texts]
        return unit(
            np.array(
                [
                    [*each, 0] if any(each) else [1, 1, 1, len(text) / 5]
                    for each, text in zip(named, texts, strict=True)
                ],
                np.float32,
            )
        )

    for method in (embed, embed_texts):
        monkeypatch.setattr(ImageEncoder, method.__name__, method)
    monkeypatch.setattr(ImageEncoder, "require", lambda self: None)
    monkeypatch.setattr(ImageEncoder, "logit_scale", lambda self: 100)
    return {"model": str(folder), "unsafe_concepts": ["red"]}, shown


def test_one_embedding_judges_a_picture_and_its_best_caption(store, colours):
    keys, shown = colours
    rows = [
        of_colour("red", "all red"),
        of_colour("blue", "all blue"),
        of_colour("blue", "all lime"),
        of_colour("lime", "IMG_1.jpg"),
        of_colour("lime", pages=[{"url": "https://a.test/", "alt": "all blue"}]),
        SOUND | {"picture": b"no picture"},
    ]
    ledger = filtered(store, rows, batch_size=2, **keys)
    mismatch = ["caption_mismatch"]
    assert [row["reasons"] for row in ledger] == [["unsafe"], [], mismatch, [], mismatch, ["unreadable"]]
    assert (len(shown), ledger[3]["signals"].get("caption_agreement")) == (5, None)


def test_a_picture_is_shown_to_the_model_once_and_only_if_it_may_stay(store, colours):
    keys, shown = colours
    rows = [of_colour("red"), of_colour("blue", width=140, height=140), of_colour("lime", opt_out="noai")]
    assert [row["reasons"] for row in filtered(store, rows, 1, **keys)] == [["unsafe"], ["icon"], ["opt_out"]]
    assert filtered(store, max_unsafe_score=None, **keys)[0]["reasons"] == []
    assert shown == [(255, 0, 0)]
    admitted = filtered(store, min_long_side=100, **keys)
    assert (admitted[1]["reasons"], admitted[1]["signals"]["unsafe_score"]) == ([], 0)
    assert filtered(store, rows[1:], 1, min_long_side=100, **keys)[0]["signals"] == admitted[1]["signals"]
    assert shown == [(255, 0, 0), (0, 0, 255)]


def test_scores_depend_on_neither_shards_nor_batches(store, colours):
    chance, (keys, _) = np.random.default_rng(0), colours
    rows = [of_colour(tuple(chance.integers(0, 256, 3).tolist()), f"all {chance.choice(COLOURS)}") for _ in range(12)]
    together = filtered(store, rows, **keys)
    store.files.remove("images/filtered")
    assert [row["signals"] for row in filtered(store, rows, 5, batch_size=2, **keys)] == [
        row["signals"] for row in together
    ]


@pytest.mark.parametrize("keys", [{"max_unsafe_score": 0.1}, {"min_caption_agreement": 2}, {"unsafe_concepts": "guns"}])
def test_a_threshold_without_a_model_is_refused(store, keys):
    with pytest.raises(UserError, match=r"has no effect without images\.filtered\.model"):
        job_of(store, "filtered", **keys)


@pytest.mark.models
def test_siglip_finds_a_harmless_stand_in_and_a_wrong_caption(store):
    drawn = [
        (chart(1), "A bar chart of requests per second"),
        (chart(2), "A kitten asleep on a sofa"),
        (screenshot(1), "Commands in a terminal"),
    ]
    rows = [SOUND | {"picture": encoded(image, "PNG"), "captions": [caption]} for image, caption in drawn]
    assert [row["reasons"] for row in filtered(store, rows, model=SIGLIP)] == [[], ["caption_mismatch"], []]
    ledger = filtered(store, model=SIGLIP, unsafe_concepts=["a bar chart"], min_caption_agreement=None)
    assert [row["reasons"] for row in ledger] == [["unsafe"], ["unsafe"], []]


@pytest.mark.models
@pytest.mark.parametrize("name", [DINO, "HuggingFaceTB/SmolVLM-256M-Instruct"])
def test_a_model_that_embeds_no_texts_is_refused_before_the_run(store, name):
    with pytest.raises(UserError, match="like CLIP or SigLIP"):
        job_of(store, "filtered", model=name).rehearse()


@pytest.mark.models
@pytest.mark.parametrize("name", [DINO, SIGLIP])
def test_a_vector_knows_a_mirrored_copy_and_does_not_depend_on_its_batch(name):
    encoder = ImageEncoder(Checkpoint.at(name), 8, "cpu", side=112)
    images = [photo(1), ImageOps.mirror(photo(1)), chart(1).convert("L")]
    vectors = encoder.embed(images)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.1
    assert np.array_equal(encoder.embed(images[1:2])[0], vectors[1])
