"""The samples are model-written."""

import random

import pytest
from markdown_it import MarkdownIt

from techpulse_curation.text.extracted.directives.conversion import Converter
from techpulse_curation_tests.text.extracted.samples import ENGLISH, PARAGRAPHS, extract, take_down


def convert(text, syntax="markdown", name=None, markdown=True):
    return Converter(markdown, reads_rst=True)(text, syntax, name)


@pytest.mark.parametrize(
    ("start", "title", "date"),
    [
        ("---\ntitle: 1.10\ndate: 2024-03-05\ntags: [a]\n---\n\n", "1.10", "2024-03-05"),
        ("\ufeff---\r\ntitle: >\r\n  A\r\n  b\r\npubDate: 'Mar 5 2024'\r\n---\r\n", "A b", "2024-03-05"),
        ('---\ntitle: "\\ud83d\\ude80 \\ud83d"\n---\n', "🚀 \ufffd", None),
        ("---\ntitle: Rust: a review\ndate: 01/02/2024\n---\n", "Rust: a review", None),
        ('+++\ntitle = "A"\ndate = 2024-03-05T10:00:00+01:00\n[extra]\nb = 1\n+++\n', "A", "2024-03-05T10:00:00+01:00"),
        ('+++\ntitle = "A"\npath = "blog/2024/03/05/a"\n+++\n', "A", "2024-03-05"),
    ],
)
@pytest.mark.parametrize("syntax", ["markdown", "unnamed"])
def test_front_matter(start, title, date, syntax):
    assert convert(f"{start}    code\n\n---\nText", syntax)[:4] == ("    code\n\n---\nText", title, date, True)


def test_a_name_and_a_heading_stand_in_for_front_matter():
    assert convert("# The `run` [key](a.md)\n", name="_posts/2024-03-05-a.md")[1:3] == ("The run key", "2024-03-05")
    assert convert("---\rtitle: A\r---\rText\r")[:2] == ("Text\n", "A")
    assert convert("Title: A\nDate: 2024-03-05 10:20\n\nText")[:3] == ("Text", "A", "2024-03-05T10:20:00")


MARKDOWN = {
    '!!! warning "Slow"\n\n    Wait.\n\n    ```sh\n    make\n    ```\n\nEnd': (
        "Warning: Slow\n\nWait.\n\n```sh\nmake\n```\n\nEnd"
    ),
    '=== "C"\n    !!! note\n        Text\n=== "Go"\n    More': "C\n\nNote\n\nText\n\nGo\n\nMore",
    ":::tip[Hint]\nText\n:::\n\n::: {.callout-note}\nMore\n:::": "Tip: Hint\n\nText\n\nNote\n\nMore",
    "> [!NOTE]\n> Text [!x]": "> Note\n> Text [!x]",
    "```{toctree}\na\n```\n\n````{note}\nSee {func}`a.b`.\n````": "Note\n\nSee `a.b()`.",
    "```{code-block} c\n:linenos:\n\n  a;\nb;\n```": "```c\n  a;\nb;\n```",
    "{% highlight ruby linenos %}\nputs '{% a %}'\n{% endhighlight %}": "```ruby\nputs '{% a %}'\n```",
    '{{< highlight go "a=1" >}}\nf()\n{{< /highlight >}}': "```go\nf()\n```",
    '{{< tabs >}}\n{{% tab name="Linux" %}}\nText\n{{% /tab %}}\n{{< /tabs >}}': "Linux\nText",
    '{{< figure src="a.png" caption="A graph" >}}\n\n{{< note >}}Text{{< /note >}}': "A graph\n\nNote: Text",
    'A {{< glossary_tooltip text="pod" term_id="pod" >}}s {{< icon >}} runs.': "A pods runs.",
    '{% hint style="info" %}\nText\n{% endhint %}\n{{#include a.md}}{% comment %}a{% endcomment %}': "Hint\nText",
    "{% raw %}\n```\n{{ a }}\n```\n{% endraw %}": "```\n{{ a }}\n```",
    "[TOC]\n\n## Setup {#setup}\n{: .wide}\n\nText<!-- a\nb -->.\n\n<script>\na()\n\n</script>": "## Setup\n\nText.",
    'import Tabs from \'@theme/Tabs\';\n\n<Tabs a={{b: 1}}>\n  <TabItem\n value="c" label="C">\n```c\n<Tabs>\n```\n'
    "  </TabItem>\n</Tabs>\n\n{/* a */}\nA Vec<T> <Badge />": "  C\n```c\n<Tabs>\n```\n\nA Vec<T>",
}


@pytest.mark.parametrize("text", MARKDOWN)
def test_markdown_loses_its_directives(text):
    assert convert(text).text == MARKDOWN[text] + "\n"


def test_template_tags_go_only_where_a_generator_reads_them():
    text = "{% assign a = 1 %}\nSee [a]({{ site.url }}/a) {{ youtube(id='b') }}.\n"
    assert convert(text).text == text
    assert convert(f"---\nlayout: a\n---\n{text}").text == "See [a](/a).\n"


def test_mdx():
    text = "import {\n  A,\n} from 'a'\nexport const b = 1\n\n<Note>\n\n    Text\n\n</Note>"
    assert convert(text, "mdx").text.split() == ["Note", "Text"]


def test_code_is_what_commonmark_finds_and_stays():
    def code(text):
        tokens = [each for token in MarkdownIt().parse(text) for each in (token, *(token.children or ()))]
        return [each.content for each in tokens if each.type in ("fence", "code_block", "code_inline")]

    generator, samples = random.Random(4), [line for text in MARKDOWN for line in text.split("\n") if "`" not in line]
    forms = [
        "Run `{}` now.",
        "``a ` {}``",
        "~~~\n{}\n\n\n```\n~~~",
        "Text\n\n    {}",
        "- a\n\n  ```\n  {}\n  ```\n\nEnd",
    ]
    forms += ["> ```\n> {}\n> ```", "1. a\n\n       {}\n\nEnd", "```{{r}}\n{}\n```"]
    for _ in range(50):
        blocks = [generator.choice(forms).format(generator.choice(samples) or "a") for _ in range(4)]
        text = "\n\n{{< a >}}\nText\n\n".join(blocks) + "\n"
        assert code(convert(text).text) == code(text)
        assert convert(text).directives == 3


RST = """\
:date: 2024-03-05

.. _top:

=========
The |app|
=========

.. |app| replace:: *server*
.. toctree::

   hidden

.. A comment

Call :meth:`~a.App.run` or ``a < b``, as :ref:`top`,
:doc:`this page <x>`, :pep:`8` and `a link <https://a.test>`_ say [1]_::

    if a:

        b(:x:`y`)

Use
---

.. code-block:: c
   :linenos:

     a &lt; b;
   c;

.. note:: Keep
   calm.

   #. One

      - Two

.. tabs::

   .. group-tab:: Linux

      .. code:: sh
         make

.. py:function:: f(a, *b)
   :noindex:

   Adds :math:`a_1`.

   :param a: A number.

   .. versionadded:: 2.0

.. autoclass:: App
   :members:

.. list-table::
   :header-rows: 1

   * - Key
     - Value
   * - ``a``
     - 1

.. [1] A note.
"""
AS_MARKDOWN = """\
# The server

Call `run()` or `a < b`, as The server, this page, PEP 8 and a link say [1]:

```
if a:

    b(:x:`y`)
```

## Use

```c
  a &lt; b;
c;
```

Note: Keep calm.

1. One
   - Two

Linux

```sh
make
```

`f(a, *b)`

Adds $a_1$.

- param a: A number.

Added in version 2.0.

| Key | Value |
| --- | --- |
| `a` | 1 |

[1] A note."""


def test_rst_is_written_as_a_page_is():
    assert convert(RST, "rst")[:3] == (AS_MARKDOWN, "The server", "2024-03-05")
    assert convert(RST, "rst", markdown=False).text.startswith("The server\n\nCall run() or a < b, as")


@pytest.mark.parametrize(
    "text",
    [
        "+----+\n| one |\n+--+\n\ntwo ``three",
        "A\n===\n\nB\n---\n\nC\n===\n\none\n~~~\n\ntwo three",
        ".. only:: html\n\n   one\n   ===\n\n   two\n\n.. unheard-of:: three\n\n   Text",
        f"one ``two`` {'long ' * 3000} three",
        ".. code-block:: c\n   one\n\n   two\n\n:unknown:`three`",
    ],
    ids=range(5),
)
def test_faulty_rst_loses_no_words(text):
    written = convert(text, "rst").text
    assert [word for word in ("one", "two", "three") if word not in written] == []


def test_rst_reads_no_file_and_no_clock(tmp_path):
    (path := tmp_path / "own.txt").write_text("from the disk")
    directives = [f"include:: {path}", f"literalinclude:: {path}", "|day| date::"]
    directives += (
        f"{name}\n   :{key}"
        for name in ("raw:: html", "csv-table::")
        for key in (f"file: {path}", f"url: {path.as_uri()}")
    )
    assert (
        convert("Text |day|\n\n" + "\n\n".join(f".. {each}" for each in directives), "rst").text.rstrip("|day ")
        == "Text"
    )


def test_substitutions_cannot_multiply():
    levels = "".join(f".. |a{level}| replace:: {f'|a{level + 1}| ' * 9}\n" for level in range(9))
    assert len(convert(f"|a0|\n\n{levels}.. |a9| replace:: word\n", "rst").text) < 100_000


POST = f"---\ntitle: A compiler\ndate: 2024-03-05\n---\n{ENGLISH}"
PAGE = "A compiler\n==========\n\n" + "".join(f".. note::\n\n   :ref:`{each} <a-b-c>`\n\n" for each in PARAGRAPHS)


def test_only_what_is_named_or_has_front_matter_changes(store):
    ordinary = [
        {"text": PAGE},
        {"text": PAGE, "url": "https://example.rest"},
        {"text": f"{ENGLISH}\n{ENGLISH} {{{{< a >}}}}", "source_id": "plain.rst"},
        {"text": f"---\napiVersion: v1\nkind: Pod\n---\n{ENGLISH} {{{{< a >}}}}"},
        {"text": f"---\n{ENGLISH}\n---\n*A* [link](a.md)  \n{ENGLISH}", "source_id": "a.md"},
    ]
    marked = [
        {"text": POST, "title": "Given"},
        {"text": PAGE, "source_id": "docs/A.RST.gz"},
        {"text": PAGE, "carried": '{"path":"a.rst"}'},
    ]
    result = extract(store, [*ordinary, *marked])
    assert [each["text"] for each in result.documents[:5]] == [each["text"] for each in ordinary]
    assert [(each["title"], each["date"]) for each in result.documents[5:]] == [
        *(("Given", "2024-03-05"), ("A compiler", None), ("A compiler", None))
    ]
    edits = [dict(row["edits"]) for row in result.ledger]
    assert edits == [*[{}] * 5, {"front_matter": 1}, *[{"directives": 8, "rst": 1}] * 2]


def test_a_takedown_of_a_text_with_its_directives_catches_its_copies(store):
    post = f"---\ntitle: {ENGLISH.replace('e', 'é')}\n---\n{PARAGRAPHS[0]}"
    take_down(store, PAGE, post)
    rows = [{"text": f"{PAGE}Copied.", "source_id": "b.rst"}, {"text": post.encode().decode("cp1252")}, {"text": POST}]
    assert [row["reasons"] for row in extract(store, rows).ledger] == [["forgotten"], ["forgotten"], []]


def test_a_takedown_of_a_text_without_them_catches_a_copy_that_has_no_name(store):
    take_down(store, convert(PAGE, "rst").text)
    rows = [{"text": f"{PAGE}Copied."}, {"text": f"{PAGE}Copied.", "source_id": "b.rst"}, {"text": RST}]
    result = extract(store, rows)
    assert [row["reasons"] for row in result.ledger] == [["forgotten"], ["forgotten"], []]
    assert [each["text"] for each in result.documents] == [RST]
