import json
import shutil

import pytest

from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.workers import Workers
from techpulse_curation.errors import UserError
from techpulse_curation.lineage import tables
from techpulse_curation.lineage.drift import drift
from techpulse_curation.operations.materialize import materialize
from techpulse_curation.pipelines.request import Request
from techpulse_curation_tests.lineage.crawls import SOUP
from techpulse_curation_tests.releases.releases import blend, without_documents
from techpulse_curation_tests.shell import Shell, article
from techpulse_curation_tests.support import Result, assets_until, recipe_of

CC_BY_NC = '<link rel="license" href="https://creativecommons.org/licenses/by-nc/4.0/">'
SOURCES = {
    "news": None,
    "docs": {"files": "manual*", "text_column": "story", "license": "BSD-3-Clause", "credit": "The A | B project"},
}
FILES = {
    "news/a.jsonl": [
        *({"id": f"news-{n}", "text": article(n), "source": "wire"} for n in range(6)),
        {"id": "soup", "text": SOUP},
        {"id": "stated", "text": article(7), "metadata": {"license": "CC-BY-4.0"}},
        {"id": "page", "html": f"{CC_BY_NC}<p>{article(8)}</p>"},
    ],
    "news/manual.jsonl": [
        *({"id": f"docs-{n}", "story": article(10 + n)} for n in range(3)),
        {"id": "own", "story": article(14), "licence": "CC BY-SA 3.0"},
    ],
    "loose.jsonl": [{"id": "loose", "text": article(20)}],
}


def run(shell, key, files=None, until="exported", **changes):
    folder = shell.store.files.root.parent / "docs" / key  # A folder above the crawl has a source's name.
    for name, rows in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    request = Request((str(folder),) * bool(files), None, {k.replace("__", "."): v for k, v in changes.items()}, until)
    for asset in assets_until(until):
        done = materialize(asset, key, request, shell.store, Runner(Workers(1), "cpu"))
    return Result(shell.store, done.manifest)


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    shell = Shell(tmp_path_factory.mktemp("named") / "store")
    run(shell, "a", FILES, raw__sources=SOURCES, classified__min_quality="Low")
    return shell


@pytest.fixture
def copy(named, tmp_path):
    return Shell(shutil.copytree(named.location, tmp_path / "store"))


def test_each_source_is_read_in_its_own_way_and_counted_in_the_funnel(named):
    rows = {row["source_id"]: row for row in named.rows("cat", "exported")}
    assert [rows[name]["source"] for name in ("news-0", "docs-0", "loose")] == ["news", "docs", "other"]
    assert rows["news-0"]["input_source"] == "wire"
    counts = named.json("status")["a"]["classified"]["sources"]
    assert {name: (each["documents_in"], each["dropped"]) for name, each in counts.items()} == {
        "docs": (4, 0),
        "news": (9, 1),
        "other": (1, 0),
    }
    assert ["news", *"99999", "8", "8"] in [line.split() for line in named("status").out.splitlines()]
    assert "source docs\n" in named("explain", "docs-0").out
    assert {row["source_name"] for row in named.json("explain", "soup")} == {"news"}
    query = "select source from ledger where outcome = 'dropped'"
    assert tables.sql(named.store, query, ()).to_pylist() == [{"source": "news"}]


def test_a_document_has_its_own_licence_or_its_pages_or_its_sources(named):
    licences = {row["source_id"]: row["licence"] for row in named.rows("cat", "exported") if "licence" in row}
    assert licences == {"stated": "CC-BY-4.0", "page": "cc-by-nc", "own": "CC BY-SA 3.0"} | {
        f"docs-{n}": "BSD-3-Clause" for n in range(3)
    }


@pytest.mark.parametrize(
    ("rules", "kept"),
    [
        ({"licence": {"one_of": ["cc-by", "cc-by-sa"]}}, {"stated", "own"}),
        ({"licence": {"one_of": ["cc-by-3.0", "bsd-3-clause"]}}, {"docs-0", "docs-1", "docs-2"}),
        ({"source": {"one_of": ["other", "Docs"]}, "licence": {"one_of": [None, "cc-by-sa"]}}, {"loose", "own"}),
    ],
)
def test_rules_select_by_licence_and_by_source(copy, rules, kept):
    documents = run(copy, "a", until="filtered", filtered__rules=rules).documents
    assert {row["source_id"] for row in documents} == kept


def test_a_release_has_a_share_and_the_credit_of_each_source(copy):
    run(copy, "b", {"b.jsonl": [{"id": "b", "text": article(30), "source": "mine"}]}, classified__min_quality="Low")
    assert copy.rows("cat", "exported", "--crawl", "b")[0]["source"] == "mine"
    release = blend(copy.store, source_shares={"DOCS": 0.4, "news": 0.4, "a": 0.1, "b": 0.1}, validation=0)
    assert not release.faults
    assert sorted(row["source"] for row in release.rows()) == ["b", *["docs"] * 4, *["news"] * 4, "other"]
    assert [row["input_source"] for row in release.rows() if row["source"] == "b"] == ["mine"]
    assert "| docs | BSD-3-Clause | The A \\| B project |" in (release.folder / "README.md").read_text()

    gone = next(row["id"] for row in release.rows() if row["source"] == "docs")
    assert without_documents(copy.store, "blended", "r1", [gone]).by_source["docs"].documents_out == 3
    with pytest.raises(UserError, match="did you mean docs"):
        blend(copy.store, source_shares={"doc": 1})


def test_a_new_licence_reaches_the_documents_and_a_takedown_keeps_the_names(copy):
    folder = copy.store.files.root.parent
    sources = SOURCES | {"news": {"licence": "cc0"}}
    documents = run(copy, "a", FILES, until="extracted", raw__sources=sources).documents
    assert json.loads(next(row["carried"] for row in documents if row["source_id"] == "soup")) == {"licence": "cc0"}
    shutil.rmtree(folder / "docs")
    assert without_documents(copy.store, "raw", "a", [documents[0]["id"]]).by_source["docs"].dropped == 1


def test_a_source_drifts_only_from_itself(shell):
    def faults(key, **empty_rows):
        files = {
            f"{name}/a.jsonl": [{"text": "a" * (n >= count)} for n in range(60)] for name, count in empty_rows.items()
        }
        sources = {name: {"files": f"{key}/{name}"} for name in empty_rows}
        return drift(shell.store, run(shell, key, files, "raw", raw__sources=sources).manifest, 0.15).faults

    assert faults("a", news=0) == faults("b", forum=30) == faults("c", forum=30, news=1) == []
    (fault,) = faults("d", forum=30, news=30)
    assert "in the source news: it drops 50%, against 1%" in fault


def test_a_sample_takes_some_of_each_source(shell):
    sources = SOURCES | {"news": {"limit": 3}}
    manifest = run(shell, "a", FILES, "raw", raw__sources=sources, raw__limit=2).manifest
    assert {name: each.documents_in for name, each in manifest.by_source.items()} == {"docs": 2, "news": 3, "other": 1}


def test_a_source_without_files_and_a_file_of_two_sources_are_errors(shell):
    with pytest.raises(UserError, match=r"no file belongs to raw\.sources\.feeds"):
        run(shell, "a", FILES, "raw", raw__sources=SOURCES | {"feeds": "*.xml"})
    with pytest.raises(UserError, match="by the pattern nwes"):
        run(shell, "a", FILES, "raw", raw__sources=SOURCES | {"news": ["news", "nwes"]})
    with pytest.raises(UserError, match="belongs to both"):
        run(shell, "a", FILES, "raw", raw__sources=SOURCES | {"all": "*.jsonl"})
    assert run(shell, "a", FILES, "raw", raw__sources=SOURCES | {"feeds": {"optional": True}}).documents


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ({"a.example": None}, "a name has letters"),
        ({"synthetic": None}, "a name has letters"),
        ({"a": None, "A": None}, "letter case"),
        ({"a": {"text_colum": "b"}}, "did you mean text_column"),
        ({"a": {"encoding": "klingon"}}, "for encoding, 'klingon' is not"),
        ({"a": "https://a.example/b?token=secret"}, "without any password or token"),
    ],
    ids=str,
)
def test_a_mistake_in_a_source_is_named(sources, message):
    with pytest.raises(UserError, match=message) as error:
        recipe_of({"raw.sources": sources})
    assert "secret" not in str(error.value)


def test_a_rule_on_an_unknown_source_is_an_error(copy):
    with pytest.raises(UserError, match="did you mean docs"):
        run(copy, "a", until="filtered", filtered__rules={"source": {"one_of": ["dosc"]}})


def test_a_sources_only_file_may_be_broken(shell):
    manifest = run(shell, "a", FILES | {"x.pdf": [0]}, "raw", raw__sources=SOURCES | {"papers": "*.pdf"}).manifest
    assert manifest.by_source["papers"].reasons == {"unreadable": 1}
