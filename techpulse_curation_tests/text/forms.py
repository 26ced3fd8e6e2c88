"""Model-written pages, each as HTML and as the text that it gives in Markdown and in plain form."""

from typing import NamedTuple

from techpulse_curation_tests.text.filtered.samples import ARTICLE


class Forms(NamedTuple):
    html: str
    markdown: str
    plain: str


FIRST, SECOND = ARTICLE.split("\n\n")
LEAD = "The harbour service stores the readings of its sensors, and this note says how it is set up."
STEPS = [f"Turn valve w{number} slowly." for number in range(40)]


def page(html, markdown, plain, lead=LEAD):
    return Forms(f"<p>{lead}</p>{html}", f"{lead}\n\n{markdown}", f"{lead}\n\n{plain}")


PAGES = {
    "short": Forms(
        "<h2>Reset</h2><p>Jane runs <code>make clean</code> first.</p><ol><li>Stop.</li><li>Start.</li></ol>",
        "## Reset\n\nJane runs `make clean` first.\n\n1. Stop.\n2. Start.",
        "Reset\n\nJane runs make clean first.\n\n1. Stop.\n2. Start.",
    ),
    "steps": page(
        f"<ol>{''.join(f'<li>{step}</li>' for step in STEPS)}</ol>",
        *["\n".join(f"{number}. {step}" for number, step in enumerate(STEPS, 1))] * 2,
    ),
    "nested": page(
        f"<h2>1. Loading</h2><ol><li>{FIRST}<ul><li>Call <code>load(path)</code> once.<ul><li>Or type "
        "<code>a`b</code> there.</li></ul></li></ul><pre><code class='language-python'># 1. load\nif ready:\n"
        "    load()</code></pre></li><li>Wait for it to end.</li></ol>",
        f"## 1. Loading\n\n1. {FIRST}\n   - Call `load(path)` once.\n     - Or type ``a`b`` there.\n\n"
        "   ```python\n   # 1. load\n   if ready:\n       load()\n   ```\n2. Wait for it to end.",
        f"1. Loading\n\n1. {FIRST}\n- Call load(path) once.\n- Or type a`b there.\n\n"
        "```\n# 1. load\nif ready:\n    load()\n```\n2. Wait for it to end.",
    ),
    "quoted": page(
        f"<blockquote><p>{SECOND}</p><blockquote><p>It was slow.</p></blockquote><pre>$ ls\n> out</pre></blockquote>",
        f"> {SECOND}\n>\n> > It was slow.\n>\n> ```sh\n> $ ls\n> > out\n> ```",
        f"{SECOND}\n\nIt was slow.\n\n```\n$ ls\n> out\n```",
    ),
    "loose": page(
        "<ol><li><p>Open the lid of the box.</p></li><li><p>Take the old card out.</p></li></ol>",
        *["1. Open the lid of the box.\n\n2. Take the old card out."] * 2,
    ),
    "table": page(
        "<table><tr><th>Pier</th><th>Depth</th><th>Boats</th></tr><tr><td rowspan=2>North</td><td>4</td><td>12</td>"
        "</tr><tr><td>6</td><td>9</td></tr></table>",
        "| Pier | Depth | Boats |\n| --- | --- | --- |\n| North | 4 | 12 |\n| North | 6 | 9 |",
        "| Pier | Depth | Boats |\n| North | 4 | 12 |\n| North | 6 | 9 |",
    ),
    "formula": page(
        r"<p>The tide is \(h = a \sin t\) metres high.</p>", *[r"The tide is $h = a \sin t$ metres high."] * 2
    ),
    "hyphens": page(
        "<p>The main&shy;tainers re&shy;build the con&shy;tainers every morn&shy;ing.</p>",
        *["The maintainers rebuild the containers every morning."] * 2,
    ),
}
