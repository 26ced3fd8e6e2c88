import huggingface_hub
import pytest

from techpulse_curation.errors import UserError
from techpulse_curation.models import fasttext_model
from techpulse_curation.models.model_files import optional_hub_file


@pytest.fixture
def cached_model(tmp_path, monkeypatch):
    """A hub cache that holds `owner/cached`, and knows that it has no `absent.json`."""
    commit = "a" * 40
    files = {"refs/main": commit, f".no_exist/{commit}/absent.json": "", f"snapshots/{commit}/model.bin": "weights"}
    for name, content in files.items():
        path = tmp_path / "models--owner--cached" / name
        path.parent.mkdir(parents=True)
        path.write_text(content)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    return path


def test_what_is_cached_is_not_asked_of_the_hub(cached_model, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *asked: pytest.fail(f"asked for {asked}"))
    assert fasttext_model.revision("owner/cached") == fasttext_model.revision(str(cached_model))
    assert optional_hub_file("owner/cached", "model.bin") == cached_model
    assert optional_hub_file("owner/cached", "absent.json") is None


@pytest.mark.usefixtures("cached_model")
def test_what_the_hub_does_not_give_is_named():
    with pytest.raises(UserError, match="owner/other is not a file, and the hub did not give it"):
        fasttext_model.revision("owner/other")
