import pytest

from techpulse_curation.errors import UserError
from techpulse_curation.store.keys import order_warning, validate_key


@pytest.mark.parametrize("key", ["2026-01", "CC-MAIN-2024-10", "a", "v1.2_b", "x" * 100])
def test_ordinary_keys_are_valid(key):
    assert validate_key(key) == key


@pytest.mark.parametrize("key", ["", ".", "../x", "a..b", "a/b", "a|b", "a b", "a\n", "-a", "a.", "é", "x" * 101])
def test_keys_that_could_escape_a_folder_or_confuse_dagster_are_refused(key):
    with pytest.raises(UserError, match="not a valid crawl key"):
        validate_key(key)


def test_unpadded_numbers_get_a_warning():
    assert "2026-10 counts as earlier than 2026-9" in order_warning("2026-9", ["2026-10"])
    assert order_warning("2026-09", ["2026-10", "2026-09", "demo"]) is None
