import subprocess
import sys
from pathlib import Path

import pyarrow.compute as pc
import pytest

import techpulse_curation as tp
from techpulse_curation.core.own.snapshots import load_snapshot, reference_to

STEPS = '''
from pathlib import Path

import techpulse_curation as tp
from marks import MARK

@tp.signal
def exclamations(document):
    """The number of exclamation marks."""
    with Path(__file__).with_name("calls").open("a") as calls:
        print(document.source_id, file=calls)
    return document.text.count(MARK)

@tp.edit
def unsigned(document):
    return document.text.split("\\n-- \\n")[0]

def plain(document):
    return 1
'''
LOUD = {"exclamations": {"at_most": 3}}


@pytest.fixture
def steps(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    folder = tmp_path / "code"
    folder.mkdir()
    (folder / "marks.py").write_text('MARK = "!"\n')
    (folder / "my_steps.py").write_text(STEPS)
    return [f"{folder}/my_steps.py:{name}" for name in ("unsigned", "exclamations")]


def calls(tmp_path):
    return len((tmp_path / "code/calls").read_text().split())


def test_they_appear_in_the_ledger_explain_whatif_and_the_report(filtered, steps, shell, library):
    ledger = filtered(steps=steps, rules=LOUD)
    assert {name: (row["signals"]["exclamations"], row["reasons"]) for name, row in ledger.items()} == {
        "calm": (0, []), "loud": (4, ["exclamations"]), "signed": (0, []), "bare": (0, []),
    }  # fmt: skip
    assert (ledger["signed"]["edits"], ledger["bare"]["edits"]) == ({"unsigned": 1}, {"redacted_email": 1})
    assert "exclamations: exclamations is 4, and must be at most 3" in shell("explain", "loud").out
    assert library.whatif("a", {"filtered.rules": {"exclamations": {"at_most": 4}}})["filtered"].newly_kept == 1
    assert "The number of exclamation marks." in Path(library.report("a")).read_text()


@pytest.mark.parametrize("file", ["my_steps.py", "marks.py"])
def test_an_edit_to_one_or_to_what_it_imports_makes_its_asset_stale(filtered, steps, shell, tmp_path, file):
    filtered(steps=steps)
    with (tmp_path / "code" / file).open("a") as code:
        code.write('MARK = "Now"\n')
    cause = shell.json("status")["a"]["filtered"]["cause"]
    assert (shell.stale(), cause) == (["filtered/a"], "the step exclamations, the step unsigned changed")
    assert shell.json("explain", "loud")[-1]["stale"] == cause
    assert (
        "stale"
        in shell.json("whatif", "--crawl", "a", "--set", "filtered.min_words=9")["filtered"]["needs_recomputing"]
    )
    assert filtered(steps=steps)["loud"]["signals"]["exclamations"] == 3


def test_reading_the_store_runs_none_of_their_code(filtered, steps, shell, tmp_path):
    filtered(steps=steps, rules=LOUD)
    (tmp_path / "code/marks.py").write_text("raise SystemExit('it ran')")
    for command in (["status"], ["explain", "loud"], ["report"], ["ledger"]):
        assert shell(*command).out


def test_their_folder_is_no_part_of_the_version_and_the_store_keeps_a_copy(filtered, steps, shell, tmp_path):
    filtered(steps=steps)
    (tmp_path / "code").rename(tmp_path / "moved")
    assert shell.stale() == []
    filtered(steps=[each.replace("/code/", "/moved/") for each in steps])
    assert shell.store.last_commit("filtered", "a") == 1
    (tmp_path / "code").mkdir()
    assert filtered(steps=steps, judge_code=True)["loud"]["signals"]["exclamations"] == 4


def test_another_rule_computes_no_signal_again_and_gives_what_a_first_run_would(filtered, steps, shell, tmp_path):
    filtered(steps=steps, rules=LOUD, min_words=5000)
    changes = {"steps": steps, "rules": {"exclamations": {"top": 0.25}, "licence": {"one_of": ["cc-by"]}}}
    again = filtered(**changes), shell.rows("cat", "filtered")
    assert calls(tmp_path) == 4
    shell.store.files.remove("filtered")
    assert (filtered(**changes), shell.rows("cat", "filtered")) == again
    assert (calls(tmp_path), [row["source_id"] for row in again[1]]) == (8, ["loud"])


@pytest.mark.slow
def test_workers_get_their_code_with_the_task_and_name_a_failing_document(filtered, steps, library, source, tmp_path):
    filtered(steps=steps)
    for file in (tmp_path / "code").glob("*.py"):
        file.unlink()
    library.run(source, "a", settings={"raw.shard_bytes": 1, "filtered.steps": steps}, workers=2)
    assert calls(tmp_path) == 8
    (tmp_path / "code").rename(tmp_path / "gone")
    with pytest.raises(tp.UserError, match=r"exclamations failed on document \w{24} .*FileNotFoundError"):
        library.refresh(settings={"filtered.judge_code": True}, workers=2)


def test_one_in_a_package_is_versioned_with_the_modules_that_it_uses(filtered, shell, tmp_path, monkeypatch):
    package = tmp_path / "site" / "newsroom_steps"
    package.mkdir(parents=True)
    code = "import techpulse_curation as tp\nfrom .limits import VALUE\n@tp.signal\ndef value(document): return VALUE"
    for name, text in {"__init__": "", "limits": "VALUE = 1", "own": code, "unused": ""}.items():
        (package / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(package.parent)
    assert filtered(steps="newsroom_steps.own:value")["calm"]["signals"]["value"] == 1
    (package / "unused.py").write_text("OTHER = 2")
    assert shell.stale() == []
    (package / "limits.py").write_text("VALUE = 2")
    assert filtered(steps="newsroom_steps.own:value")["calm"]["signals"]["value"] == 2


def test_a_function_may_take_a_batch_read_any_column_and_return_any_plain_value(filtered):
    @tp.signal(batch=True)
    def characters(documents):
        return pc.utf8_length(documents["text"])

    @tp.edit(batch=True)
    def emptied(documents):
        return ["" if "Buy" in text else text for text in documents["text"].to_pylist()]

    @tp.signal
    def is_free(document):
        return document.get("licence") and document.licence.lower().startswith("cc")

    ledger = filtered(steps=[emptied, characters, is_free], rules={"is_free": {"one_of": True}}, min_words=None)
    assert [row["signals"]["is_free"] for row in ledger.values()] == [True, True, False, None]
    assert [row["reasons"] for row in ledger.values() if "loud" not in row["source_id"]] == [
        [],
        ["is_free"],
        ["is_free"],
    ]
    assert (ledger["loud"]["signals"]["characters"], "no_text" in ledger["loud"]["reasons"]) == (0, True)


@pytest.mark.parametrize("batch", [False, True])
def test_an_exception_names_the_step_and_the_document_but_no_personal_data(filtered, shell, batch):
    @tp.signal(batch=batch)
    def fragile(documents):
        texts = documents["text"].to_pylist() if batch else [documents.text]
        values = [int(text[-28:]) if text.endswith("today.") else 0 for text in texts]
        return values if batch else values[0]

    with pytest.raises(
        tp.UserError, match=r"fragile failed on document \w{24} \(source id bare\): ValueError.*line \d"
    ) as error:
        filtered(steps=[fragile])
    assert "ada@" not in str(error.value)
    assert shell.store.current("filtered", "a") is None


@pytest.mark.parametrize(
    ("decorator", "value", "message"),
    [
        (tp.edit, None, "must return the text"),
        (tp.edit, 3, "must return the text"),
        (tp.signal, [1], "a signal is a number"),
    ],
)
def test_a_wrong_result_is_explained(filtered, decorator, value, message):
    def wrong(document):
        return value

    with pytest.raises(tp.UserError, match=f"wrong failed on document .* {message}"):
        filtered(steps=[decorator(wrong)])


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("{code}/my_steps.py:exclamation", "did you mean exclamations"),
        ("{code}/my_steps.py:plain", "@tp.signal"),
        ("{code}/absent.py:x", "there is no file"),
        ("absent.module:x", "there is no module"),
        ("{code}/my_steps.py", "my_steps.py:function"),
        ("https://a.example/x.py:y", "my_steps.py:function"),
    ],
)
def test_a_wrong_name_is_refused_before_anything_runs(shell, source, steps, tmp_path, step, message):
    assert message in shell.refusal(
        "run", source, "--crawl", "a", "--set", f"filtered.steps={step.format(code=tmp_path / 'code')}"
    )
    assert shell.store.partitions("raw") == []


@pytest.mark.parametrize("name", ["words", "Words", "text"])
def test_a_name_that_is_taken_is_refused(filtered, name):
    def one(document):
        return 1

    one.__name__ = name
    with pytest.raises(tp.UserError, match=f"already has a step, signal or column {name}"):
        filtered(steps=[tp.signal(one)])


@pytest.mark.parametrize(("values", "stored"), [((1, "a"), ["1", "a"]), ((0.5, True), [0.5, 1]), ((0, True), [0, 1])])
@pytest.mark.parametrize("shards", [1, 4])
@pytest.mark.slow
def test_a_signal_of_mixed_kinds_is_read_as_one(source, library, monkeypatch, values, stored, shards):
    @tp.signal
    def mixed(document):
        return values[document.source_id != "calm"]

    monkeypatch.setattr("techpulse_curation.engine.runner.compacted", lambda found: [[each] for each in found])
    settings = {"raw.shard_bytes": 1 if shards > 1 else 10**6, "filtered.steps": [mixed]}
    settings["filtered.rules"] = {"mixed": {"one_of": "none"}}
    library.run(source, "a", settings=settings, until="filtered", workers=1)
    assert len(library._storage.current("filtered", "a").shards) == shards
    assert [row["signals"]["mixed"] for row in library.ledger("filtered").to_pylist()[:2]] == stored
    monkeypatch.setattr("techpulse_curation.lineage.batches._SHARDS_IN_A_BATCH", 1)
    assert "your rule on mixed" in Path(library.report("a")).read_text()


@pytest.mark.parametrize("name", ["x", "signal", "select", "größe", "_dropped"])
@pytest.mark.slow
def test_a_name_is_never_taken_for_sql(filtered, library, name):
    def length(document):
        return len(document.source_id)

    length.__name__ = name
    filtered(steps=[tp.signal(length)], rules={name: {"at_most": 4}})
    assert f"Histogram of {name}" in Path(library.report("a")).read_text()
    assert library.whatif("a", {"filtered.rules": {}})["filtered"].newly_kept == 1


def test_an_import_inside_a_function_gets_the_text_that_the_version_hashes(filtered, steps, tmp_path):
    code = tmp_path / "code"
    (code / "lazy.py").write_text(
        "import techpulse_curation as tp\n@tp.signal\ndef late(document):\n  import marks\n  return marks.MARK"
    )
    step = f"{code}/lazy.py:late"
    assert filtered(steps=step)["calm"]["signals"]["late"] == "!"
    (code / "marks.py").write_text('MARK = "?"\n')
    assert filtered(steps=step)["calm"]["signals"]["late"] == "?"
    code.rename(tmp_path / "gone")
    assert filtered(steps=step, judge_code=True)["calm"]["signals"]["late"] == "?"
    assert "marks" not in sys.modules


CELL = """
import functools, re, techpulse_curation as tp, util
from techpulse_curation.core.own.snapshots import reference_to
WORDS, PATTERN = {"a", "b", "c"}, re.compile("x+")
class Scale:
    _factor = 2
@functools.lru_cache
def depth(n): return n and 1 + depth(n - 1)
@tp.signal
def count(text): return sum(each in WORDS for each in PATTERN.split(text)) * Scale()._factor + depth(3) + util.base()
print(reference_to(count, tp.Store("store")._storage))
"""


def python(folder, code):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, check=False)
    return done.stdout.strip() or done.stderr


def snapshot(folder, old="", new=""):
    (folder / "util.py").write_text("def base(): return 100".replace(old, new))
    return python(folder, CELL.replace(old, new))


@pytest.mark.slow
def test_a_snapshot_is_named_by_what_it_does_and_not_by_its_process_or_line(tmp_path):
    name = snapshot(tmp_path)
    assert name == snapshot(tmp_path, "WORDS, P", "\n\nunrelated = 1\nWORDS, P")
    others = {snapshot(tmp_path, *edit) for edit in [('"c"', '"d"'), ("= 2", "= 3"), ("1 +", "2 +"), ("100", "1000")]}
    assert len({each for each in others - {name} if each.startswith("snapshot-")}) == 4


def test_a_snapshot_runs_without_its_script_and_the_modules_beside_it(tmp_path):
    location = snapshot(tmp_path).partition(":")[0]
    assert load_snapshot(tp.Store(tmp_path / "store")._storage, location)("axbxz") == 2 * 2 + 3 + 100


def test_one_that_could_not_is_refused(tmp_path):
    refusal = snapshot(tmp_path, "def depth(n): return", "def depth(n): import util; return")
    assert "count cannot be sent to workers (depth imports util only when it is called); move it to a file" in refusal


def test_a_function_in_a_module_is_named_by_its_file(steps, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "code")
    monkeypatch.delitem(sys.modules, "my_steps", raising=False)
    assert reference_to(__import__("my_steps").unsigned, None) == steps[0]
