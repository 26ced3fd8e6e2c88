import pytest
from hypothesis import given
from hypothesis import strategies as st

from techpulse_curation.engine import lookup
from techpulse_curation.engine.lookup import find_rows
from techpulse_curation.errors import UserError
from techpulse_curation.urls import url_key
from techpulse_curation_tests.support import seed


def pages(count):
    return [{"text": "a", "url": f"https://example.com/{n % 7}" if n % 5 else None} for n in range(count)]


def test_the_index_finds_what_a_scan_finds_however_it_is_cut(store, monkeypatch):
    monkeypatch.setattr(lookup, "_ROWS_IN_A_FILE", 40)
    monkeypatch.setattr(lookup, "_ENTRIES_IN_A_GROUP", 4)
    result = seed(store, "deduped", pages(100), shard_rows=6)
    ledger = result.ledger
    assert len(result.manifest.index) == 3
    for column in ("id", "source_id", "url"):
        values = {row[column] for row in ledger[1::11]} - {None}
        assert find_rows(store, result.manifest, column, values) == [row for row in ledger if row[column] in values]
    assert find_rows(store, result.manifest, "duplicate_of", [ledger[0]["id"]]) == []


def test_an_empty_partition_has_no_rows(store):
    assert find_rows(store, seed(store, "deduped", []).manifest, "id", ["a"]) == []


def test_a_lost_index_is_named_and_made_again(store):
    manifest = seed(store, "deduped", pages(3)).manifest
    store.files.remove(manifest.index[0].path)
    with pytest.raises(UserError, match="techpulse refresh"):
        find_rows(store, manifest, "source_id", ["1"])
    assert seed(store, "deduped", pages(3)).manifest.index == manifest.index
    assert len(find_rows(store, manifest, "source_id", ["1"])) == 1


@pytest.mark.parametrize(
    "pasted",
    ["http://example.com/Café?a=1", " HTTPS://WWW.Example.COM:443/Caf%C3%A9/?a=1#top\n", "example.com/Café?a=1"],
)
def test_spellings_of_one_address_share_a_key(pasted):
    assert url_key(pasted) == url_key("https://example.com/Café?a=1")


def test_other_addresses_do_not():
    others = ["example.com/a", "example.com/A", "example.com/a?page=2", "example.com:8080/a", "blog.example.com/a"]
    assert len(set(map(url_key, others))) == len(others)


@given(st.text("hw/:.?#%\n["))
def test_any_text_has_a_key_that_ignores_its_fragment(text):
    assert url_key(f"{text}#a") == url_key(f"{text}#b")
