import pytest

from techpulse_curation.errors import UserError
from techpulse_curation.models.checkpoints import Checkpoint


def test_a_folders_revision_is_its_content(tmp_path):
    for name, weights in (("a", b"1"), ("moved", b"1"), ("tuned", b"2")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "config.json").write_text("{}")
        (tmp_path / name / "model.safetensors").write_bytes(weights)
    first, moved, tuned = (Checkpoint.at(str(tmp_path / name)).revision for name in ("a", "moved", "tuned"))
    assert first == moved != tuned


def test_a_hub_model_is_pinned_to_the_cached_commit(tmp_path, monkeypatch):
    commit, cached = "a" * 40, tmp_path / "models--owner--tiny"
    (cached / "snapshots" / commit).mkdir(parents=True)
    (cached / "snapshots" / commit / "config.json").write_text("{}")
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert Checkpoint.at("owner/tiny").revision == commit
    with pytest.raises(UserError, match="is not a folder, and the hub did not give it"):
        Checkpoint.at("/no/such/folder")
