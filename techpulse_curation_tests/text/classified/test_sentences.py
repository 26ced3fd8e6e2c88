import re

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from techpulse_curation.text.classified.sentences import LONGEST_SENTENCE, count_sentences

texts = st.lists(st.sampled_from([*"aZ.!? \n,é", "word " * 40]), max_size=30).map("".join)


@given(st.lists(texts, max_size=4))
def test_the_kernel_counts_what_patterns_find(batch):
    counts = count_sentences(pa.array(batch, pa.string()))
    for index, text in enumerate(batch):
        lengths = sorted(len(each.encode()) for each in re.split(r"[.!?] |\n", text) if each) or [0]
        assert counts.median_length[index] == min(lengths[len(lengths) // 2], LONGEST_SENTENCE)
        assert [each[index] for each in counts[:5]] == [
            len(text.encode()),
            *(len(re.findall(pattern, text)) for pattern in (" ", "[A-Z]", " [A-Z]", "[.!?] [a-z]")),
        ]
