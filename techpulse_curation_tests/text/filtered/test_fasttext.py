import fasttext
import pytest

from techpulse_curation.errors import UserError
from techpulse_curation_tests.text.filtered.samples import ARTICLE, JUNK, run_filtered

SPAM = JUNK["keywords in sentences"][1]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fasttext")
    examples = f"__label__hq {' '.join(ARTICLE.split())}\n__label__cc {SPAM}\n"
    (folder / "train.txt").write_text(examples * 20)
    trained = fasttext.train_supervised(str(folder / "train.txt"), dim=8, epoch=30, lr=1, thread=10, verbose=0)
    trained.save_model(str(folder / "quality.bin"))
    return str(folder / "quality.bin")


def test_a_named_model_is_one_more_signal_with_a_rule(store, model):
    result = run_filtered(store, [ARTICLE, SPAM], fasttext_model=model)
    good, spam = result.ledger
    assert good["signals"]["fasttext_score"] > 0.5 > spam["signals"]["fasttext_score"]
    assert ("low_fasttext_score" in good["reasons"], "low_fasttext_score" in spam["reasons"]) == (False, True)
    assert "fasttext" in result.manifest.origin.models


def test_a_label_that_the_model_lacks_is_an_error(store, model):
    with pytest.raises(UserError, match="the model's labels are"):
        run_filtered(store, [ARTICLE], fasttext_model=model, fasttext_label="good")
