import socket

import pytest
from huggingface_hub import DatasetCard, constants

from techpulse_curation.core.crawl import Crawl
from techpulse_curation.pipelines.request import remember
from techpulse_curation.publish.destination import Folder
from techpulse_curation.publish.hub import MOST_FILES_IN_A_COMMIT
from techpulse_curation.store.files import LocalFiles
from techpulse_curation.text.pipeline import TEXT as PIPELINE
from techpulse_curation_tests.loopback import serving
from techpulse_curation_tests.publish.hub import REPOSITORY, TOKEN, Hub
from techpulse_curation_tests.releases.releases import blend, export, pages, write_tokenizer

ON_THE_HUB = f"hf://datasets/{REPOSITORY}"


@pytest.fixture
def release(shell, tmp_path, seeded_sources):
    export(shell.store, pages(30))
    remember(shell.store, Crawl(PIPELINE, key="2026-01", inputs=("seeded",)))
    return blend(shell.store, tokenizer=write_tokenizer(tmp_path / "t.json"), validation=0.2, shard_bytes=3000)


@pytest.fixture
def hub(monkeypatch):
    stand_in, resolve = Hub(), socket.getaddrinfo

    def only_the_stand_in(host, port, *rest, **options):
        assert f"http://{host}:{port}" == stand_in.address
        return resolve(host, port, *rest, **options)

    with serving(stand_in) as stand_in.address:
        monkeypatch.setattr(socket, "getaddrinfo", only_the_stand_in)
        # The client reads HF_ENDPOINT once, on import, into both of these.
        downloads = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, stand_in.address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", downloads)
        monkeypatch.setattr(constants, "ENDPOINT", stand_in.address)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        yield stand_in


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_smaller_release_replaces_a_larger_one_and_nothing_else(shell, release, tmp_path):
    out = tmp_path / "out"
    shell("publish", out, "--release", "r1")
    assert contents(out) == contents(release.folder)
    (out / "train.bin").write_text("mine")
    smaller = blend(shell.store, max_documents=3, validation=0)
    shell("publish", out, "--release", "r1")
    assert contents(out) == contents(smaller.folder) | {"train.bin": b"mine"}

    (out / "tokenizer.json").write_text("mine")
    blend(shell.store, **release.manifest.origin.recipe)
    assert "tokenizer.json" in shell.refusal("publish", out, "--release", "r1")


def test_a_release_goes_to_s3_and_a_repeat_leaves_no_stale_file(shell, release, s3_bucket):
    for each in (release, blend(shell.store, "r2", max_documents=3, validation=0)):
        shell("publish", s3_bucket.uri("out"), "--release", each.manifest.origin.crawl)
        client, name = s3_bucket.client, s3_bucket.name
        keys = [entry["Key"] for entry in client.list_objects_v2(Bucket=name)["Contents"]]
        copied = {key.removeprefix("out/"): client.get_object(Bucket=name, Key=key)["Body"].read() for key in keys}
        assert copied == contents(each.folder)


@pytest.mark.parametrize("files_copied", [0, 1, 4])
def test_an_interrupted_copy_does_not_look_whole_and_can_be_repeated(release, tmp_path, monkeypatch, files_copied):
    out, write, allowed = tmp_path / "out", LocalFiles.write, iter(range(files_copied))
    Folder(str(out)).receive(release.store, release.manifest)
    with monkeypatch.context() as patch:
        patch.setattr(LocalFiles, "write", lambda *arguments: (next(allowed), write(*arguments)))
        with pytest.raises(StopIteration):
            Folder(str(out)).receive(release.store, release.manifest)
    assert not (out / "SHA256SUMS").exists()
    Folder(str(out)).receive(release.store, release.manifest)
    assert contents(out) == contents(release.folder)


@pytest.mark.parametrize("name", ["train-00000.bin", "validation-00000.idx", "train-00001.jsonl", "tokenizer.json"])
def test_a_damaged_release_is_not_published(shell, release, tmp_path, name):
    file = release.folder / name
    file.write_bytes(file.read_bytes()[::-1])
    assert name in shell.refusal("publish", tmp_path / "out", "--release", "r1")
    assert not (tmp_path / "out").exists()


def test_a_copy_cannot_replace_a_stored_version(shell, release):
    before = contents(release.folder)
    assert "inside the store" in shell.refusal("publish", release.folder, "--release", "r1")
    assert contents(release.folder) == before


def test_a_repository_is_private_and_a_repeated_upload_changes_nothing(shell, release, hub):
    for _ in range(2):
        shell("publish", ON_THE_HUB, "--release", "r1")
    assert (hub.private, hub.commits) == (True, 1)
    assert hub.files == contents(release.folder) | {".gitattributes": b""}
    metadata = DatasetCard(hub.files["README.md"].decode()).data
    assert (metadata.language, metadata.size_categories) == (["en"], ["n<1K"])

    shell("publish", ON_THE_HUB, "--crawl", "2026-01")
    assert sorted(hub.files) == [".gitattributes", "README.md", "SHA256SUMS", "train-00000.jsonl"]


def test_an_interrupted_upload_shows_nothing_and_resumes(shell, release, hub):
    hub.uploads_allowed = 1
    assert "safe to repeat" in shell.attempt("publish", ON_THE_HUB, "--release", "r1").err
    assert list(hub.files) == [".gitattributes"]
    hub.uploads_allowed = 100
    shell("publish", ON_THE_HUB, "--release", "r1")
    assert hub.files == contents(release.folder) | {".gitattributes": b""}
    assert hub.uploads == len(list(release.folder.glob("*.bin")))


def test_nothing_becomes_public_or_replaces_other_work_unasked(shell, release, hub):
    hub.private = False
    assert "--public" in shell.refusal("publish", ON_THE_HUB, "--release", "r1")
    hub.files["README.md"] = b"# Someone's work"
    assert "not from an export" in shell.refusal("publish", ON_THE_HUB, "--release", "r1", "--public")
    del hub.files["README.md"]
    assert hub.commits == 0
    shell("publish", ON_THE_HUB, "--release", "r1", "--public")
    assert hub.commits == 1


def test_a_wrong_token_or_address_is_one_line_without_the_token(shell, release, hub, monkeypatch):
    assert "hf://datasets/OWNER/NAME" in shell.refusal("publish", "hf://news", "--release", "r1")
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    refusal = shell.refusal("publish", ON_THE_HUB, "--release", "r1")
    assert "401" in refusal
    assert "hf_wrong" not in refusal


@pytest.mark.parametrize(
    "place", ["", " ", "s3:/bucket", "s3:bucket", "s3://", "a::b", "memory://a", "hf//datasets/a/b"]
)
def test_a_mistyped_place_is_refused(shell, release, tmp_path, monkeypatch, place):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    for command in (("publish", place, "--release", "r1"), ("blend", "r1", "--out", place)):
        assert shell.refusal(*command).startswith("error: ")
    assert list((tmp_path / "here").iterdir()) == []


def test_only_what_was_written_is_deleted_or_replaced(shell, release, tmp_path):
    out = tmp_path / "out"
    shell("publish", out, "--crawl", "2026-01")
    (out / "validation-00000.jsonl").write_text("mine")
    shell("publish", out, "--crawl", "2026-01")
    before = contents(out)
    assert before["validation-00000.jsonl"] == b"mine"
    assert "validation-00000.jsonl" in shell.refusal("publish", out, "--release", "r1")
    assert contents(out) == before

    (out / "train-00000.jsonl").write_text("mine too")
    refused = shell.attempt("publish", out, "--crawl", "2026-01")
    assert (refused.status, "train-00000.jsonl has been changed" in refused.err) == (1, True)
    assert (out / "train-00000.jsonl").read_text() == "mine too"


def test_many_files_go_in_several_commits_with_the_checksums_last(shell, release, hub, monkeypatch):
    assert MOST_FILES_IN_A_COMMIT < 100
    monkeypatch.setattr("techpulse_curation.publish.hub.MOST_FILES_IN_A_COMMIT", 4)
    shell("publish", ON_THE_HUB, "--crawl", "2026-01")
    hub.files["validation-00007.jsonl"] = b"mine"
    hub.history.clear()
    for _ in range(2):
        shell("publish", ON_THE_HUB, "--release", "r1")
    assert hub.files == contents(release.folder) | {".gitattributes": b"", "validation-00007.jsonl": b"mine"}
    sizes, whole = zip(*hub.history, strict=True)
    assert (max(sizes), whole) == (4, (False,) * (len(sizes) - 1) + (True,))


def test_more_files_than_a_folder_may_hold_are_refused_before_any_upload(shell, release, hub, monkeypatch):
    monkeypatch.setattr("techpulse_curation.publish.hub.MOST_FILES_IN_A_FOLDER", 5)
    assert "raise shard_bytes" in shell.refusal("publish", ON_THE_HUB, "--release", "r1")
    assert (hub.private, hub.uploads) == (None, 0)


def test_the_card_names_the_version_of_datasets_that_it_needs(release):
    assert "`datasets` 4.7" in (release.folder / "README.md").read_text()
