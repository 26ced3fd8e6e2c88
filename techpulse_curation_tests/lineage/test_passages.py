"""What the commands make of a store whose documents have lost repeated passages."""

import shutil

import pytest

from techpulse_curation_tests.lineage.crawls import curate, page
from techpulse_curation_tests.lineage.test_removal import files_holding
from techpulse_curation_tests.shell import Shell
from techpulse_curation_tests.text.deduped.reference import prose

pytestmark = pytest.mark.slow

QUOTE, STORY, MENU = prose("quote", 60), prose("story", 100), prose("menu", 20)
TEXTS = {
    "a": {"holder": f"{prose(1)} {QUOTE} {prose(2)}", "story": f"{prose(3)} {STORY}"},
    "b": {"quoting": f"{prose(4)} {QUOTE} {prose(5)}", "both": f"{STORY} {prose(6)} {QUOTE}"},
    "c": {"scraps": f"{MENU} {prose(1)}", "same-scraps": f"{MENU} {prose(3)}"},
}


def deduplicate(shell, key, texts):
    pages = [page(name, text, f"{name}.example") for name, text in texts.items()]
    return curate(shell, key, pages, "deduped", extracted={"languages": []}, deduped={"passages": True})


def url(name):
    return f"https://{name}.example/{name}"


def texts(shell):
    return {row["source_id"]: row["text"] for row in shell.rows("cat", "deduped")}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    shell = Shell(tmp_path_factory.mktemp("passages") / "store")
    for key, each in TEXTS.items():
        deduplicate(shell, key, each)
    return shell


@pytest.fixture
def shell(original, tmp_path):
    return Shell(shutil.copytree(original.location, tmp_path / "store"))


def test_explain_names_each_holder(original):
    ids = {row["source_id"]: row["id"] for row in original.rows("cat", "deduped")}
    assert [line.strip() for line in original("explain", "both").out.splitlines()[-4:]] == [
        "edits: repeated_passage 2",
        "the 160 words that it lost stay in:",
        *(f"{url(name)} (id {ids[name]}, crawl a)" for name in ("story", "holder")),
    ]


def test_explain_leads_from_the_copy_of_an_emptied_document_to_the_holder(shell):
    deduplicate(shell, "d", {"one": QUOTE, "two": QUOTE})
    holder = shell.rows("cat", "deduped")[0]["id"]
    emptied, copy = sorted(shell.rows("ledger", "--crawl", "d", "--asset", "deduped"), key=lambda row: not row["edits"])
    assert [line.strip() for line in shell("explain", copy["id"]).out.splitlines()[-2:]] == [
        f"it is a copy of {emptied['url']} (id {emptied['id']}, crawl d), whose words stay in:",
        f"{url('holder')} (id {holder}, crawl a)",
    ]


def test_whatif_says_that_it_takes_a_run(original):
    assert "needs recomputing" in original("whatif", "--crawl", "b", "--set", "deduped.passages=false").out


def test_a_holder_whose_crawl_is_removed_is_named_by_its_id_until_the_passage_returns(shell):
    holder = shell.rows("cat", "deduped")[0]["id"]
    shell("remove", "a")
    assert shell("explain", "quoting").out.splitlines()[-1].strip() == f"id {holder}"
    shell("refresh")
    assert texts(shell)["quoting"] == TEXTS["b"]["quoting"]


def test_the_passages_of_a_forgotten_holder_return_to_the_next_document(shell):
    shell("forget", url("holder"))
    assert texts(shell) == {
        "story": TEXTS["a"]["story"],
        "quoting": TEXTS["b"]["quoting"],
        "both": prose(6),
        "scraps": TEXTS["c"]["scraps"],
        "same-scraps": MENU,
    }
    assert not shell.stale()
    assert not files_holding(shell, prose(2))


def test_a_forgotten_document_that_was_cut_is_known_whole_and_as_it_was_left(shell):
    whole, left = TEXTS["b"]["quoting"], texts(shell)["quoting"]
    shell("forget", url("quoting"))
    assert texts(shell)["holder"] == TEXTS["a"]["holder"]
    deduplicate(shell, "d", {"whole": whole, "near": f"{whole} more", "left": left})
    assert [row["reasons"] for row in shell.rows("ledger", "--crawl", "d")] == [["forgotten"]] * 3


def test_a_takedown_spares_a_document_that_is_left_with_the_same_scraps(shell):
    before = texts(shell)
    assert before.pop("scraps") == before["same-scraps"]
    shell("forget", url("scraps"))
    assert texts(shell) == before
    deduplicate(shell, "d", {"whole": TEXTS["c"]["scraps"]})
    assert [row["reasons"] for row in shell.rows("ledger", "--crawl", "d")] == [["forgotten"]]
