"""The samples are model-written, after what the common highlighters and editors emit."""

import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from techpulse_curation.text.extracted.page.reading import read_page
from techpulse_curation_tests.text.extracted.samples import in_article

CODE = "def write(batch):\n    if len(batch) < 2:\n\n\t\treturn\n    retries = (\n        3\n    )"


def lines(pattern, between="", code=CODE, space=" ", empty=""):
    shown = (html.escape(line).replace(" ", space) or empty for line in code.split("\n"))
    return between.join(pattern.format(n=number, line=line) for number, line in enumerate(shown, 1))


def layouts(code):
    def each(pattern, between="", **options):
        return lines(pattern, between, code, **options)

    plain, numbers = each("{line}", "\n"), each("{n}", "\n")
    return {
        "bare": f"<pre>{plain}</pre>",
        "breaks": f"<pre>{each('{line}', '<br>', space='&nbsp;')}<button>Copy to the clipboard, please</button></pre>",
        "divs": f"<pre>{each('<div>{line}</div>', empty='<br>')}</pre>",
        "divs and newlines": "<pre>" + each("<div class=line>{line}</div>", "\n") + "</pre>",
        "pygments inline": "<div class=highlight><pre><span></span>"
        + each("<span class=linenos> {n}</span>{line}", "\n")
        + "</pre></div>",
        "pygments table": f"<table class=highlighttable><tr><td class=linenos><div class=linenodiv><pre>{numbers}</pre>"
        f"</div></td><td class=code><div class=highlight><pre>{plain}</pre></div></td></tr></table>",
        "unnamed table": f"<table><tr><td><pre>{numbers}</pre></td><td><pre>{plain}</pre></td></tr></table>",
        "rouge": f"<pre class=highlight><code><table class=rouge-table><tr><td class='rouge-gutter gl'>"
        f"<pre class=lineno>{numbers}\n</pre></td><td class=rouge-code><pre>{plain}\n</pre></td></tr></table>"
        "</code></pre>",
        "chroma": "<pre class=chroma><code>"
        + each("<span class=line><span class=ln>{n}</span><span class=cl>{line}\n</span></span>")
        + "</code></pre>",
        "hexo": "<figure class=highlight><table><tr><td class=gutter><pre>"
        + each("<span class=line>{n}</span><br>")
        + f"</pre></td><td class=code><pre>{each('<span class=line>{line}</span><br>')}</pre></td></tr>"
        + "</table></figure>",
        "shiki": "<pre class=shiki><code>"
        + each("<span class=line><span>{line}</span></span>", "\n")
        + "</code></pre>",
        "lines as spans": f"<pre><code>{each('<span class=line>{line}</span>')}</code></pre>",
        "docusaurus": "<pre><code>"
        + each("<span class=token-line><span class='token plain'>{line}</span><br></span>")
        + "</code></pre>",
        "prism": f"<pre class=line-numbers><code>{plain}<span aria-hidden=true class=line-numbers-rows><span></span>"
        "<span></span></span></code></pre>",
        "prettify": "<pre class='prettyprint linenums'><ol class=linenums>"
        f"{each('<li class=L{n}>{line}</li>')}</ol></pre>",
        "rows in pre": "<pre><code><table>"
        + each("<tr><td>{n}</td><td>{line}\n</td></tr>", "\n")
        + "</table></code></pre>",
        "gist": "<div class=blob-wrapper><table class=highlight>"
        + each(
            "\n <tr>\n <td class=blob-num data-line-number={n}></td>\n <td class=blob-code>{line}</td>\n </tr>",
            empty="\n",
        )
        + "</table></div>",
        "syntaxhighlighter": "<div class=syntaxhighlighter><table><tr><td class=gutter>"
        + each("<div class='line number{n}'>{n}</div>")
        + "</td><td class=code><div class=container>"
        + each("<div class='line number{n}'><code class=plain>{line}</code></div>", space="&nbsp;", empty="&nbsp;")
        + "</div></td></tr></table></div>",
        "crayon": "<div class=crayon-syntax><table><tr><td class=crayon-nums><div>"
        + each("<div class=crayon-num>{n}</div>")
        + f"</div></td><td class=crayon-code><div>{each('<div class=crayon-line>{line}</div>', empty='&nbsp;')}</div>"
        "</td></tr></table></div>",
        "geshi": "<div class=geshifilter><ol>"
        + each("<li class=li1><div class=de1>{line}</div></li>", "\n", space="&nbsp;", empty="&nbsp;")
        + "</ol></div>",
        "codemirror 5": "<div class=CodeMirror-code>"
        + each(
            "<div><div class=CodeMirror-gutter-wrapper><div class=CodeMirror-linenumber>{n}</div></div>"
            "<pre class=CodeMirror-line><span>{line}</span></pre></div>",
            empty="&#8203;",
        )
        + "</div>",
        "codemirror 6": f"<div class=cm-editor><div class=cm-gutters>{each('<div>{n}</div>')}</div>"
        f"<div class=cm-content>{each('<div class=cm-line>{line}</div>', empty='<br>')}</div></div>",
        "doxygen": "<div class=fragment>"
        + each("<div class=line><span class=lineno>  {n}</span>{line}</div>", "\n")
        + "</div>",
        "a pre for each line": "<div class='code csharpcode'>"
        f"{each('<pre><span class=lnum> {n}:  </span>{line}</pre>')}</div>",
        "unnamed numbers": "<pre>" + each("<span style='color:grey'>{n}</span> {line}", "\n") + "</pre>",
        "unselectable numbers": "<pre>" + each("<span style='user-select: none'>{n}</span>{line}", "\n") + "</pre>",
        "numbers beside": f"<div><pre>{numbers}</pre><pre>{plain}</pre></div>",
        "code alone": f"<div><code>{each('{line}', '<br>', space='&nbsp;')}</code></div>",
        "code with newlines": f"<code>{plain}</code>",
        "pasted from an editor": "<div style='font-family: Consolas, monospace; white-space: pre'>"
        + each("<div><span>{line}</span></div>", empty="<br>")
        + "</div>",
    }


@pytest.mark.parametrize("name", layouts(CODE))
def test_code_keeps_its_lines_and_loses_their_numbers(name):
    assert in_article(layouts(CODE)[name]) == f"```\n{CODE}\n```"


@given(st.lists(st.from_regex(r" {0,8}[a-c][a-c1<&= ]{0,6}[a-c;]", fullmatch=True), min_size=2, max_size=5), st.data())
def test_any_code_comes_through_any_layout(more, data):
    code = "\n".join(["start()", *more])
    assert read_page(data.draw(st.sampled_from(list(layouts(code).values())))).text == f"```\n{code}\n```"


@pytest.mark.parametrize(
    "code",
    [
        "1 2 3 5 8 13",
        "1\n2\n3",
        "<span class=mi>1</span> apple\n<span class=mi>2</span> pear",
        "<span>3</span> apple\n<span>2</span> pear",
    ],
)
def test_numbers_that_are_the_code_stay(code):
    expected = code.replace("<span class=mi>", "").replace("<span>", "").replace("</span>", "")
    assert read_page(f"<pre>{code}</pre>").text == f"```\n{expected}\n```"


@pytest.mark.parametrize(
    ("markup", "language"),
    [
        ("<pre><code class='hljs language-Python'>{}</code></pre>", "python"),
        ("<pre class='prettyprint lang-c++'>{}</pre>", "c++"),
        ("<pre class='brush: js; gutter: false'>{}</pre>", "js"),
        ("<pre data-lang=zig>{}</pre>", "zig"),
        ("<pre lang=ruby>{}</pre>", "ruby"),
        ("<pre class='sourceCode haskell'>{}</pre>", "haskell"),
        ("<div class='highlight-rust notranslate'><div class=highlight><pre>{}</pre></div></div>", "rust"),
        ("<div class='highlight highlight-source-shell'><pre>{}</pre></div>", "shell"),
        ("<div class='mw-highlight mw-highlight-lang-lua'><pre>{}</pre></div>", "lua"),
        ("<div class='language-yaml highlighter-rouge'><div class=highlight><pre>{}</pre></div></div>", "yaml"),
        ("<div class=highlight-default><pre>{}</pre></div>", ""),
        ("<pre><code class=language-plaintext>{}</code></pre>", ""),
        ("<div class=lang-en><p>Or:</p><pre lang=en>{}</pre></div>", ""),
    ],
)
def test_a_fence_names_the_language_that_the_page_does(markup, language):
    assert in_article(markup.format("a = 1")).endswith(f"```{language}\na = 1\n```")
    assert in_article(markup.format("a = 1"), markdown=False).endswith("```\na = 1\n```")


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Call <code>load(a, b)</code>, then <kbd>Esc</kbd>.", "Call `load(a, b)`, then `Esc`."),
        ("Call<code> <span>a</span><b>.b</b> </code>now", "Call `a.b` now"),
        ("Type <code>a`b</code> or <tt><code>c</code></tt>.", "Type `` a`b `` or `c`."),
        ("See <a href=x><code>Vec</code></a><code>&lt;T&gt;</code><code> </code>.", "See `Vec<T>` ."),
    ],
)
def test_inline_code_gets_backticks(markup, text):
    assert read_page(f"<p>{markup}</p>").text == text


def test_a_fence_is_longer_than_any_inside_it():
    assert read_page("<pre>```\nx\n```</pre>").text == "````\n```\nx\n```\n````"


@pytest.mark.parametrize(
    "markup",
    [
        "<pre>if a:&#13;\n  b&#13;\n&#13;\nc</pre>",
        "<div class='w3-code notranslate'>if a:<br>\n&nbsp; b<br>\n<br>\nc</div>",
        "<div style='font-family:monospace'>if a:<br>&nbsp;&nbsp;b<br><br>c</div>",
        "<div style='font-family:monospace;white-space:pre'><div>if a:</div><div>  b</div><br><div>c</div></div>",
        "<div class=dp-highlighter><ol class=dp-j><li>if a:<li>&nbsp;&nbsp;b<li>&nbsp;<li>c</ol></div>",
        "<pre><code>if a:\n  b\n\nc</code><ul class=pre-numbering><li>1<li>2<li>3<li>4</ul></pre>",
        "<pre><div><span>text</span><button>Copy</button></div><div><code>if a:\n  b\n\nc</code></div></pre>",
    ],
    ids=range(7),
)
def test_code_that_was_pasted_or_set_without_pre(markup):
    assert in_article(markup) == "```\nif a:\n  b\n\nc\n```"


def test_two_numbered_listings_stay_apart():
    listing = "<pre class='prettyprint linenums lang-c'><ol class=linenums><li>a;<li>b;</ol></pre>"
    assert read_page(f"<div>{listing * 2}</div>").text == "\n\n".join(["```c\na;\nb;\n```"] * 2)
