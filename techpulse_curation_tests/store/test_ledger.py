import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from techpulse_curation.core import Batch
from techpulse_curation.store import Rule, ledger_rows
from techpulse_curation.store.schema import IDENTITY


def documents(count):
    return pa.Table.from_pylist([{"id": str(number), "crawl": "c"} for number in range(count)], IDENTITY)


@given(st.lists(st.tuples(st.sampled_from([0, 1, 1.5, 2, 3, np.nan]), st.booleans(), st.integers(0, 2)), min_size=1))
def test_a_row_lists_every_rule_that_failed_and_no_other(cases):
    values, copies, repairs = map(np.array, zip(*cases, strict=True))
    verdicts = Batch(documents(len(cases)), {"x": values}, reasons={"copy": copies}, edits={"repair": repairs})
    rules = [Rule("low", "x", at_least=1), Rule("out", "x", at_least=1.5, at_most=2), Rule("off", "x")]

    for row, (x, copy, repair) in zip(ledger_rows(verdicts.ledger("a", rules)), cases, strict=True):
        expected = [name for name, failed in [("copy", copy), ("low", x < 1), ("out", x < 1.5 or x > 2)] if failed]
        assert (row["reasons"], row["outcome"]) == (expected, "dropped" if expected else "kept")
        assert row["edits"] == ({"repair": repair} if repair else {})
        assert row["signals"] == {"x": None if np.isnan(x) else x}


def test_a_label_must_be_one_of_those_allowed_unless_it_is_unknown():
    assert Rule("language", "x", one_of=("en",)).broken_by(pa.array(["en", "de", None])).tolist() == [
        False,
        True,
        False,
    ]
