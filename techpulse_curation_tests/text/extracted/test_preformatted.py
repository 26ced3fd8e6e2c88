import textwrap

import pyarrow as pa
import pytest

from techpulse_curation.text.extracted import language
from techpulse_curation.text.extracted.page.reading import read_page
from techpulse_curation.text.signals import measure
from techpulse_curation_tests.lineage.crawls import GERMAN, curate
from techpulse_curation_tests.shell import article
from techpulse_curation_tests.text.extracted.samples import ENGLISH, PARAGRAPHS, PYTHON, extract

WRAPPED = "\n\n".join(textwrap.fill(each, 72, initial_indent="   ", subsequent_indent="   ") for each in PARAGRAPHS)


def test_prose_comes_out_as_paragraphs_and_the_code_in_it_as_code():
    page = read_page(f"<pre>{WRAPPED}\n\n    if (a) {{\n        b();\n    }}\n\nRegards</pre>")
    assert page.text == "\n\n".join([*PARAGRAPHS, "```\n    if (a) {\n        b();\n    }\n```", "Regards"])


@pytest.mark.parametrize(
    "block",
    [
        f"<pre>{PYTHON * 3}</pre>",
        f"<pre>{textwrap.indent(WRAPPED, '#')}</pre>",
        f"<pre><code class='language-markdown'>{WRAPPED}</code></pre>",
        f"<pre>$ make\n{WRAPPED}</pre>",
        "<pre>" + "2026-01-05 10:00:00 The server has started, and is waiting for work.\n" * 5 + "</pre>",
    ],
)
def test_code_comments_and_logs_stay_fenced(block):
    assert read_page(f"<p>{ENGLISH}</p>{block}").text.endswith("\n```")


@pytest.mark.parametrize(
    "laid_out",
    [
        *(f"{start}\n{textwrap.fill(ENGLISH, 72)}" for start in ("Note: read this.", "# News", "-- Forwarded --")),
        textwrap.fill(ENGLISH, 60).replace("\n", "\n\n"),
        textwrap.fill(ENGLISH, 32),
    ],
)
def test_prose_in_other_layouts(laid_out):
    assert read_page(f"<pre>{laid_out}</pre>").text.endswith(" ".join(ENGLISH.split()))


def test_it_has_a_language(store):
    rows = [{"html": f"<pre>{WRAPPED}</pre>"}, f"```\n{WRAPPED}\n```", {"html": f"<pre>{GERMAN}</pre>"}]
    assert [row["signals"]["language"] for row in extract(store, rows).ledger] == ["en", "en", "de"]


def test_the_filters_see_it_in_a_text_too():
    texts = [ENGLISH, f"```text\n{ENGLISH}\n```", f"<pre>{ENGLISH}</pre>", f"```python\n{ENGLISH}\n```"]
    assert measure(pa.array(texts))["prose_words"].tolist() == [len(ENGLISH.split())] * 3 + [0]


def test_an_article_inside_pre_is_exported(shell):
    text = article(1).replace("@", " at ")  # It would be redacted.
    curate(shell, "a", [{"html": f"<title>Mail</title><h1>Mail</h1><pre>{textwrap.fill(text, 72)}</pre>"}])
    (row,) = shell.rows("cat", "exported")
    assert row["text"] == f"# Mail\n\n{text}"


@pytest.mark.parametrize(("label", "code"), [("als", "gsw"), ("als_Latn", "sq"), ("sq", "sq")])
def test_als_is_alemannic_only_in_lid_176(label, code):
    class Model:
        def predict(self, text, count):
            return [(label, 1.0)]

    assert language._ask_fasttext(Model(), "").language == code
