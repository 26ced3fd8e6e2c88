"""A person sends whatever address they have, and is told the truth."""

import shutil
import unicodedata
from pathlib import Path

import pyarrow as pa
import pytest

from techpulse_curation.engine.runner import Runner
from techpulse_curation.errors import UserError
from techpulse_curation.operations.removal import forget
from techpulse_curation.operations.removal.forget import Takedown
from techpulse_curation.operations.removal.target_file import read_targets
from techpulse_curation.store.tombstones import tombstones
from techpulse_curation.text.contents import fingerprints
from techpulse_curation_tests.lineage.crawls import curate
from techpulse_curation_tests.lineage.test_removal import LEAK, SECRET, URL, files_holding, snapshot, source_ids
from techpulse_curation_tests.shell import Shell, article
from techpulse_curation_tests.support import recall

PERSONAL_URL = "https://shop.example/order?by=jane%40mail.example"
CANONICAL_PAGE = f"<link rel=canonical href='https://origin.example/real'><p>{article(3)}</p>"
FIRST = [
    {"id": "leak", "url": URL, "text": LEAK},
    {"id": "tracked", "url": "https://mail.example/news?utm_source=x&p=7&fbclid=y", "text": article(2)},
    {"id": "amp", "url": "https://cache.example/amp/1", "html": CANONICAL_PAGE},
    {"id": "personal", "url": PERSONAL_URL, "text": article(4)},
    {"id": "neighbour", "url": PERSONAL_URL.replace("jane", "joe"), "text": article(5)},
    {"id": "plain", "url": "https://a.jsonl/b", "canonical_url": "https://front.example/", "text": article(6)},
]
SECOND = [{"id": "near", "url": "https://mirror.example/near", "text": f"{LEAK} Thanks."}]
EXPORTED = sorted(row["id"] for row in FIRST)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    shell = Shell(tmp_path_factory.mktemp("takedowns") / "store")
    curate(curate(shell, "a", FIRST), "b", SECOND)
    shell("blend", "v1")
    assert source_ids(shell, "exported") == EXPORTED
    return shell


@pytest.fixture
def shell(original, tmp_path):
    return Shell(shutil.copytree(original.location, tmp_path / "store"))


def would_go(shell, *targets):
    takedown = Takedown.begin(shell.store, Runner(), targets, keep_copies=False, dry_run=True)
    return sorted(document.source_id for document in takedown.documents)


@pytest.mark.parametrize(
    "target",
    [
        *("jane@mail.example", "mailto:jane@mail.example", "a.jsonl", "crawl/a.jsonl", "a.warc.gz", "notes.md"),
        *(
            "s3://bucket/a.jsonl",
            "file:///a",
            "Jane Doe",
            "J. Doe",
            "4.2.1",
            "v1.draft",
            "",
            "https://",
            "*.a.example/b",
        ),
    ],
)
def test_what_is_no_target_is_refused_with_all_the_others(original, target):
    before = snapshot(original)
    refusal = original.refusal("forget", URL, target)
    assert "a target is" in refusal or "both a page and a whole host" in refusal
    assert snapshot(original) == before


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("https://mail.example/news?p=7", "tracked"),
        ("mail.example/news/?gclid=1&p=7&UTM_medium=z#top", "tracked"),
        ("https://origin.example/real?utm_campaign=a", "amp"),
        (PERSONAL_URL, "personal"),
        ("https://shop.example/order?by=jane@mail.example", "personal"),
    ],
)
def test_other_addresses_of_a_page_match_in_forget_and_in_explain(original, address, expected):
    assert would_go(original, address) == would_go(original, f" <{address}>") == [expected]
    assert [row["source_id"] for row in original.json("explain", address) if row["asset"] == "raw"] == [expected]


def test_an_address_as_the_export_shows_it_matches_every_page_that_is_shown_so(original):
    shown = "https://shop.example/order?by=[EMAIL]"
    assert [row["url"] for row in original.rows("cat", "exported")].count(shown) == 2
    assert would_go(original, shown) == ["neighbour", "personal"]
    assert {row["source_id"] for row in original.json("explain", shown)} == {"neighbour", "personal"}


def test_other_pages_do_not_match(original):
    assert would_go(original, "https://mail.example/news?p=8", "https://mail.example/news", "front.example/") == []
    assert would_go(original, "*.a.jsonl") == ["plain"]


@pytest.mark.slow
def test_several_targets_go_in_one_pass_and_each_is_answered(shell, tmp_path, monkeypatch):
    recomputed, unseen = [], "https://unseen.example/page"
    revise = forget.recompute
    monkeypatch.setattr(forget, "recompute", lambda *all: (recomputed.append(all[2]), revise(*all)))
    (tmp_path / "list.txt").write_text(f"{PERSONAL_URL}\n{unseen}?utm_source=a\n")
    lines = shell("forget", URL, "https://origin.example/real", "--from", tmp_path / "list.txt").out.splitlines()
    assert [line.split()[0] for line in lines[-4:]] == ["Forgotten:"] * 3 + ["Nothing"]
    assert "Nothing was deleted" in lines[-1]
    assert "cannot know" in lines[-1]
    assert recomputed == ["a", "b"]
    assert source_ids(shell, "raw") == source_ids(shell, "blended") == ["neighbour", "plain", "tracked"]
    assert [files_holding(shell, text) for text in (SECRET, article(3), article(4))] == [[]] * 3

    curate(shell, "c", [{"url": unseen, "text": article(7)}, {"url": PERSONAL_URL, "text": article(8)}], until="raw")
    assert shell.rows("cat", "raw", "--crawl", "c") == []
    assert "Forgotten" not in shell("forget", URL).out


@pytest.mark.slow
def test_a_later_near_copy_is_kept_out_by_a_tombstone_without_text(shell):
    shell("forget", URL)
    quoting = f"{article(7)} {LEAK[:200]}"
    edited = LEAK.replace("the ", "a ", 1)
    curate(shell, "c", [{"text": f"{LEAK} Thanks."}, {"html": f"<p>Hi. {edited}</p>"}, {"text": quoting}])
    assert [row["text"] for row in shell.rows("cat", "exported", "--crawl", "c")] == [quoting]
    (tombstone,) = tombstones(shell.store)
    dropped = [row for row in shell.rows("ledger", "--crawl", "c") if row["reasons"]]
    assert [(row["reasons"], row["detail"]) for row in dropped] == [
        (["forgotten"], f"kept out by the takedown {tombstone.name}")
    ] * 2
    assert not {word for word in LEAK.split() if len(word) > 8 and word.encode() in tombstone.dump()}


@pytest.mark.parametrize("refreshed_first", [False, True])
@pytest.mark.slow
def test_the_near_copy_of_a_removed_crawls_page_goes_too(shell, refreshed_first):
    shell.store.files.remove("blended")
    shell("remove", "a")
    assert [file for file in files_holding(shell, "leak.example") if "dagster" not in file.parts] == []
    if refreshed_first:
        curate(shell, "b")
        shell("prune")
    assert "Forgotten" in shell("forget", URL).out
    shell("refresh")
    assert source_ids(shell, "exported") == []
    assert files_holding(shell, SECRET) == []


def test_a_release_that_outlives_its_crawl_is_found_by_an_address_that_it_holds_only_redacted(shell):
    shell("remove", "a")
    assert "personal" in would_go(shell, PERSONAL_URL)


@pytest.mark.slow
def test_nothing_ships_until_a_killed_takedown_is_finished(shell, tmp_path, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(forget, "survey", die)
        assert shell.attempt("forget", URL).status != 0
    out, (source,) = tmp_path / "out", recall(shell.store, "a").inputs
    for command in (
        ("blend", "v2"),
        ("blend", "v1", "--out", out),
        ("publish", out, "--release", "v1"),
        ("publish", out, "--crawl", "a"),
        ("run", source, "--crawl", "a", "--out", out),
    ):
        assert f"techpulse forget {URL}" in shell.refusal(*command)
    assert not out.exists()
    refreshed = shell("refresh")
    assert ("up to date" in refreshed.out, "unfinished" in refreshed.err) == (False, True)

    shell("forget", "https://unseen.example/")  # Any takedown finishes the others.
    shell("publish", out, "--release", "v1")
    assert [file for file in out.iterdir() if SECRET in file.read_text()] == []


@pytest.mark.parametrize("part", ["documents", "index"])
@pytest.mark.slow
def test_damage_in_another_crawl_does_not_delay_the_tombstone(shell, part):
    curate(shell, "c", [{"text": article(7)}])
    (file,) = Path(shell.location).glob(f"deduped/c/*/{part}/*")
    file.write_bytes(b"damaged")
    refusal = shell.attempt("forget", "leak.example").err.splitlines()[-1]
    assert "leak.example is kept out from now on, but" in refusal
    assert "deduped/c" in refusal
    (tombstone,) = tombstones(shell.store)
    assert (tombstone.finished, bool(tombstone.texts), bool(tombstone.sketches)) == (False, True, True)

    file.unlink()
    assert files_holding(shell, SECRET) == []
    shell("refresh")
    assert "Forgotten: leak.example" in shell("forget", "leak.example").out


@pytest.mark.parametrize("path", ["raw/b/commits/00000001.json", "removed/c.parquet"])
def test_a_damaged_record_does_not_delay_the_tombstone_either(shell, path):
    shell.store.files.write(path, b"")
    assert "leak.example is kept out from now on, but" in shell.attempt("forget", "leak.example").err
    assert [each.hosts for each in tombstones(shell.store)] == [{"leak.example"}]


@pytest.mark.slow
def test_a_damaged_note_of_a_copy_holds_nothing_up(shell):
    shell.store.files.write("copies/a.json", b"")
    assert "inside the store" in shell.refusal("publish", shell.store.files.location("copies"), "--release", "v1")
    output = shell("forget", "tracked").out
    assert ("whose note is damaged" in output, "Forgotten" in output) == (True, True)


@pytest.mark.slow
def test_a_source_that_has_changed_is_not_read(shell):
    curate(shell, "c", [{"id": f"c{n}", "text": article(n)} for n in (7, 8)])
    Path(*recall(shell.store, "c").inputs).write_text('{"id": "other", "text": "Another crawl."}')
    shell("forget", "c7")
    assert [row["source_id"] for row in shell.rows("cat", "exported", "--crawl", "c")] == ["c8"]
    assert "c.jsonl changed" in shell.json("status")["c"]["raw"]["cause"]


@pytest.mark.slow
def test_a_lift_says_when_the_source_is_gone(shell):
    curate(shell, "c", [{"id": f"c{n}", "text": article(n)} for n in (7, 8)])
    shell("forget", "c7")
    Path(*recall(shell.store, "c").inputs).unlink()
    for output in (shell("forget", "--lift", "c7"), shell("refresh"), shell("refresh")):
        assert "crawl c lacks what a lifted takedown deleted" in output.err
        assert "up to date" not in output.out


def test_the_routes_of_a_single_page_site_are_told_apart(shell):
    routes = {"r7": "#/post/7", "r8": "#!/post/8", "r9": "#/post/9"}
    pages = [{"id": n, "url": f"https://app.example/{end}", "text": article(int(n[1]))} for n, end in routes.items()]
    curate(shell, "c", pages, until="raw")
    assert would_go(shell, "r8") == would_go(shell, "https://app.example/#/post/8/") == ["r8"]
    assert would_go(shell, "https://app.example/") == list(routes)
    assert would_go(shell, "https://mail.example/news?p=7#!comments") == ["tracked"]


def test_containing_reads_through_spellings(shell):
    text = "O’Brien, Rene\u0301e, Zo&euml; and jo [at] acme [dot] com"
    curate(shell, "c", [{"url": "https://c.example/Jos%C3%A9_Mar", "text": text}], until="raw")
    for typed in ("o'brien", "Renée", "Zoë", "José_Mar", "jo@acme.com"):
        assert shell("forget", "--containing", typed).out.split()[1:2] == ["c"], typed


def test_a_stray_byte_or_an_unknown_home_is_one_line(original):
    assert "not valid UTF-8" in original.refusal("forget", "https://a.example/\udce9")
    for command in (("forget", "--from"), ("publish", "--release", "v1"), ("train", "a.jsonl", "--out")):
        assert "unknown user's home" in original.refusal(*command, "~no-such-user/x")


def test_containing_only_lists_and_its_lines_are_targets(shell, tmp_path):
    before = snapshot(shell)
    found = shell("forget", "--containing", f"CALLED  {SECRET}").out
    assert [line.split()[1:] for line in found.splitlines()] == [["a", URL], ["b", SECOND[0]["url"]]]
    assert shell("forget", "--containing", "jane@mail.example").out.split()[2:] == [PERSONAL_URL]
    assert shell("forget", "--containing", ".*").out == ""
    assert "either targets" in shell.refusal("forget", URL, "--containing", SECRET)
    assert snapshot(shell) == before
    (tmp_path / "chosen").write_text(found)
    assert would_go(shell, *read_targets(tmp_path / "chosen")) == ["leak", "near"]


@pytest.mark.slow
def test_a_takedown_is_listed_and_lifted_and_its_documents_come_back(shell):
    shell("forget", URL, "mirror.example")
    assert [line.split()[-1] for line in shell("forget", "--list").out.splitlines()] == [
        "target",
        URL,
        "mirror.example",
    ]
    assert "no takedown of" in shell.refusal("forget", "--lift", "leak.example")
    assert "still keeps some of it out" in shell("forget", "--lift", "leak.example/story/", "--dry-run").err
    assert len(tombstones(shell.store)) == 2

    shell("forget", "--lift", "leak.example/story/", "MIRROR.example")
    assert shell("forget", "--list").out == ""
    assert (
        shell.json("status")["a"]["raw"]["cause"] == shell.json("explain", URL)[0]["stale"] == "a takedown was lifted"
    )
    shell("refresh")
    assert shell.stale() == ["blended/releases/v1"]
    shell("blend", "v1")
    assert source_ids(shell, "exported") == source_ids(shell, "blended") == EXPORTED


@pytest.mark.slow
def test_the_copies_that_hold_it_are_named(shell, tmp_path):
    shell("publish", tmp_path / "of-a", "--crawl", "a")
    shell("publish", tmp_path / "of-b", "--crawl", "b")
    shell("blend", "v1", "--out", tmp_path / "of-v1")
    for _ in range(2):  # Also once the store can no longer search what was copied.
        output = shell("forget", "tracked").out
        assert [name for name in ("of-a", "of-b", "of-v1") if str(tmp_path / name) in output] == ["of-a", "of-v1"]
    shell("publish", tmp_path / "of-v1", "--release", "v1")
    assert "of-v1" not in shell("forget", "tracked", "--dry-run").out


A, B = "https://a.example/1,2;3", "b.example"


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}",
        f"\ufeff# Requests\r\n\r\n  {A} \r\n{B},,\r\n,,\r\n",
        f"{A}\r{B}\r".encode("utf-16"),
        f"{A}  # ticket 12\n{B}\t# and 13",
        f"URLs\n{A}\n{B}\n",
        f'Takedowns in May\n\nID;Date;URL\n1;5.5.2026;"{A}"\n;;\n2;6.5.2026;{B}\n',
        f"name\tLink\nJane\t{A}\nJoe\t{B}\n",
    ],
)
def test_a_file_of_targets_as_people_save_it(tmp_path, content):
    (tmp_path / "list").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert read_targets(tmp_path / "list") == [A, B]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"https://a.example/1,Jane,2026", "more than a target"),
        (b"a.example/1\tJane\nb.example", "more than a target"),
        (b"\n\n", "names no target"),
        (b"\xe9", "save it as UTF-8"),
        (b"name,url\nJane,\n", "line 2: the row has no url"),
    ],
)
def test_a_doubtful_file_is_refused(tmp_path, content, message):
    (tmp_path / "list").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_targets(tmp_path / "list")


@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC")], ids=str)
def test_a_copy_in_another_unicode_form_is_kept_out(forms):
    forgotten, copy = fingerprints(pa.table({"text": [unicodedata.normalize(form, "Café déjà vu") for form in forms]}))
    assert set(forgotten) & set(copy) == {"café déjà vu"}
