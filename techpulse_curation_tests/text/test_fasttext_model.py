import shutil
import subprocess
import sys

import huggingface_hub
import pytest

from techpulse_curation.errors import UserError
from techpulse_curation.models import fasttext_model
from techpulse_curation_tests.text.extracted.samples import ENGLISH, GERMAN, extract

TRAIN = """import fasttext, sys
fasttext.train_supervised(sys.argv[1], dim=10, epoch=40, lr=0.5, thread=1, verbose=0).save_model(sys.argv[2])"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A real model with GlotLID's labels. It is trained in a fresh process, as fastText needs zeroed memory."""
    folder = tmp_path_factory.mktemp("fasttext")
    (folder / "lines").write_text(f"__label__eng_Latn {ENGLISH}\n__label__deu_Latn {GERMAN}\n" * 50, encoding="utf-8")
    subprocess.run([sys.executable, "-c", TRAIN, folder / "lines", folder / "model.bin"], check=True)
    return str(folder / "model.bin")


def test_predictions_come_best_first_whatever_the_line_breaks(model):
    (best, sure), (other, unsure) = fasttext_model.load(model).predict(GERMAN.replace(" ", "\n"))
    assert (best, other) == ("deu_Latn", "eng_Latn")
    assert 0 <= unsure < 0.5 < sure <= 1


def test_the_revision_follows_the_content_and_not_the_path(model, tmp_path):
    (tmp_path / "other").write_bytes(b"other")
    assert fasttext_model.revision(str(shutil.copy(model, tmp_path / "copy"))) == fasttext_model.revision(model)
    assert fasttext_model.revision(str(tmp_path / "other")) != fasttext_model.revision(model)


@pytest.mark.parametrize(("location", "file"), [("owner/a", "model.bin"), ("owner/a/v2/small.ftz", "v2/small.ftz")])
def test_a_hub_id_names_a_repository_and_perhaps_a_file(model, monkeypatch, location, file):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *asked: {("owner/a", file): model}[asked])
    assert fasttext_model.revision(location) == fasttext_model.revision(model)


@pytest.mark.parametrize("location", ["lid.176.bin", "models/lid.176.bin", "/no/such/file"])
def test_a_missing_file_is_named(location):
    with pytest.raises(UserError, match=f"{location} is neither a file nor a hub id"):
        fasttext_model.load(location)


def test_another_kind_of_file_is_refused():
    with pytest.raises(UserError, match="is not a fastText classifier"):
        fasttext_model.load(__file__)


def test_extracted_tells_languages_with_the_model_that_is_named(store, model):
    result = extract(store, [ENGLISH, GERMAN], language_model=model, languages=["de"])
    assert [(row["signals"]["language"], row["outcome"]) for row in result.ledger] == [
        ("en", "dropped"),
        ("de", "kept"),
    ]
    assert result.manifest.origin.models["language"] == fasttext_model.revision(model)
