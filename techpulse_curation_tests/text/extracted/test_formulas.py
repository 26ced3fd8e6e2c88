"""The samples are model-written, after what KaTeX and MathJax emit, without the attributes that only place things."""

import random
import re
import time

import pytest
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from techpulse_curation.text.extracted.page.formulas import mark_formulas, markers
from techpulse_curation.text.extracted.page.reading import read_page

LOADER = '<script src="/mathjax/tex-chtml.js"></script>'
HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac>"
ANNOTATED = (
    r'<math><semantics><mi>y</mi><annotation encoding="application/x-tex">\frac12</annotation></semantics></math>'
)


def marked(body, head=""):
    """The body's markup afterwards, with each formula as «TeX»."""
    html = f"<html><head>{head}</head><body>{body}".encode()
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
    mark_formulas(tree, html)
    for formula in tree.tags("x-tex"):
        delimiter = "$$" if "display" in formula.attrs else "$"
        assert re.fullmatch(rf"{re.escape(delimiter)}(?:[^$\\\n]|\\.)+{re.escape(delimiter)}", formula.text())
    return re.sub("<x-tex[^>]*>", "«", tree.body.inner_html).replace("</x-tex>", "»").replace("&amp;", "&")


def expand(short):
    """`mfrac(mn:1 mn:2)` is a fraction's markup."""
    markup, opened = "", []
    for name, attributes, opens, text in re.findall(r"([\w-]+)(?:\[(.*?)\])?(?:(\()|:(.[^\s)]*))?|\)", short):
        if name:
            markup += f"<{name} {attributes}>{text}"
            opened.append(name)
        if not opens:
            markup += f"</{opened.pop()}>"
    return markup


def span(name, *parts):
    return f'<span class="{name}">{"".join(parts)}</span>'


def stack(*layers, deep=True):
    layers = "".join(f'<span style="top:-{i}em">{span("pstrut")}{layer}</span>' for i, layer in enumerate(layers))
    return span("vlist-t vlist-t2" if deep else "vlist-t", span("vlist-r", span("vlist", layers)))


MATHML = [
    ("mfrac(mrow(mi:a mo:+ mn:1) mi:b)", r"\frac{a+1}{b}"),
    ("msqrt(mi:x mo:− mn:1) mroot(mi:x mn:3)", r"\sqrt{x-1}\sqrt[3]{x}"),
    ("msubsup(mi:x mi:i mn:10) msup(mi:f mo:′)", "x_i^{10}f'"),
    ("msup(msup(mi:x mn:2) mn:3)", "{x^2}^3"),
    ("munderover(mo:∑ mrow(mi:i mo:= mn:1) mi:n)", r"\sum_{i=1}^n"),
    ("munder(mo:lim mrow(mi:x mo:→ mi:∞))", r"\lim_{x\to\infty}"),
    ("mover(mi:x mo:^) mover(mrow(mi:a mi:b) mo:¯) mover(mo:= mo:?)", r"\hat{x}\overline{ab}\overset{?}{=}"),
    ("munder(munder(mi:a mo:⏟) mi:n)", r"\underbrace{a}_n"),
    ("mo:[ mtable(mtr(mtd(mi:a) mtd(mi:b)) mtr(mtd(mi:c))) mo:]", r"\begin{bmatrix} a & b \\ c \end{bmatrix}"),
    ("mo:{ mtable(mtr(mtd(mn:1) mtd(mtext:else)))", r"\begin{cases} 1 & \text{else} \end{cases}"),
    ("mfenced(mi:a mi:b) mfenced[open={ close=} separators=;](mi:a mi:b)", r"(a,b)\{a;b\}"),
    ("mfenced(mfrac[linethickness=0](mi:n mi:k))", r"\binom{n}{k}"),
    ("mmultiscripts(mi:C mn:2 none mprescripts mn:6 mn:14)", "{}_6^{14}C_2"),
    ("mi[mathvariant=bold]:v mi:ℝ mi:𝑥 mi:𝓛 mi:𝜶", r"\mathbf{v}\mathbb{R}x\mathcal{L}\boldsymbol{\alpha}"),
    ("mi:sin mo:\u2061 mi:θ mo:\u2062 mi:x mi:erf", r"\sin\theta x\mathrm{erf}"),
    ("mn:5 mo:% mo:≰ mtext:a_$", r"5\%\not\le\text{a\_\$}"),
    ("menclose[notation=box](mi:x) mphantom(mi:y)", r"\boxed{x}"),
    ("mfrac(mn:1)", r"\frac{1}{}"),
]


@pytest.mark.parametrize(("short", "tex"), MATHML)
def test_mathml_without_a_source_is_converted(short, tex):
    assert marked(f"<math>{expand(short)}</math>") == f"«${tex}$»"


X, TWO = span("mord mathnormal", "x"), span("sizing", span("mord", "2"))
KATEX = [
    (span("mfrac", stack(span("mord", "64"), span("frac-line"), span("mord", "17"))), r"\frac{17}{64}"),
    (span("mord", X, span("msupsub", stack(TWO, deep=False))), "x^2"),
    (span("mord", X, span("msupsub", stack(TWO))), "x_2"),
    (span("mord", X, span("msupsub", stack(X, TWO))), "x_x^2"),
    (span("mord sqrt", span("katex-root", stack(TWO)), stack(X, "<svg></svg>")), r"\sqrt[2]{x}"),
    (span("mop op-limits", stack(TWO, span("mop", "∑"))), r"\sum_2"),
    (span("mord accent", stack(X, span("accent-body", "^"))), r"\hat{x}"),
    (span("mop", "log") + span("mord mathbb", "R"), r"\log\mathbb{R}"),
    (
        span("mtable", span("col-align-c", stack(X)), span("col-align-c", stack(TWO))),
        r"\begin{matrix} x & 2 \end{matrix}",
    ),
]


@pytest.mark.parametrize(("spans", "tex"), KATEX)
def test_katex_is_rebuilt_from_its_spans(spans, tex):
    assert marked(span("katex", span("katex-html", spans))) == f"«${tex}$»"


def chtml(short):
    short = re.sub(r"#(\w)", lambda m: f"mi(c[class=mjx-c{ord(m[1]):X}])", short)
    return re.sub("<(/?)", r"<\1mjx-", expand(f"container(math({short}))"))


def svg(short):
    short = re.sub(r"(m\w+)\(", r"g[data-mml-node=\1](", f"math({short})")
    return expand(
        "svg(g(" + re.sub(r"#(\w)", lambda m: f"g[data-mml-node=mi](use[data-c={ord(m[1]):X}])", short) + "))"
    )


ELEMENTS = [
    (ANNOTATED, r"$\frac12$"),
    ('<math display="block" alttext="\\frac{a}{%\n b}"><mi>y</mi></math>', r"$$\frac{a}{b}$$"),
    (f'<math alttext="No alternative text">{HALF}</math>', r"$\frac{1}{2}$"),
    ("<mml:math><mml:mi>a</mml:mi><mml:mspace width='1em'/><mml:mi>b</mml:mi></mml:math>", r"$a\quad b$"),
    ("<m:math><m:msub><m:mi>a</m:mi><m:mn>1</m:mn></m:msub></m:math>", "$a_1$"),
    (f'<span aria-hidden="true"><math>{HALF}</math></span>', r"$\frac{1}{2}$"),
    (f'<span hidden><math>{HALF}</math></span><img src="e1.gif">', r"$\frac{1}{2}$"),
    (f'<span hidden><math>{HALF}</math></span><img class="tex" alt="1/2">', r"$\frac{1}{2}$"),
    (span("katex-display", span("katex", span("katex-mathml", ANNOTATED), span("katex-html", "21"))), r"$$\frac12$$"),
    (span("MathJax_Preview", "x") + span("MathJax", "x2") + '<script type="math/tex">x^2</script>', "$x^2$"),
    ('<script type="math/tex; mode=display">% <![CDATA[\na % why\n+ 5\\% %]]></script>', r"$$a + 5\%$$"),
    (f'<script type="math/mml"><math>{HALF}</math></script>', r"$\frac{1}{2}$"),
    ('<script type="math/asciimath">sum_(i=1)^n (a+b)/sqrt(pi)</script>', r"$\sum_{i=1}^n\frac{a+b}{\sqrt{\pi}}$"),
    (span("MathJax_Preview") + f'<span class="MathJax" data-mathml="<math>{HALF}</math>">12</span>', r"$\frac{1}{2}$"),
    (
        span(
            "mjx-chtml MathJax_CHTML",
            span(
                "mjx-math",
                span("mjx-msubsup", span("mjx-base", span("mjx-mi", "x")), span("mjx-sup", span("mjx-mn", "2"))),
            ),
        ),
        "$x^2$",
    ),
    (
        f'<mjx-container display="true"><svg></svg>'
        f"<mjx-assistive-mml><math>{HALF}</math></mjx-assistive-mml></mjx-container>",
        r"$$\frac{1}{2}$$",
    ),
    ('<mjx-container><mjx-math data-latex="a+b"><mjx-mi data-latex="a"></mjx-mi></mjx-math></mjx-container>', "$a+b$"),
    (chtml("mfrac(frac(num(#a) dbox(line den(#b))))"), r"$\frac{a}{b}$"),
    (chtml("msubsup(#x script(#2 #i)) mroot(root(#3) sqrt(surd(#v) box(#x)))"), r"$x_i^2\sqrt[3]{x}$"),
    (chtml("munderover(over(#n) box(munder(base(#S) under(#i))))"), r"$\overset{n}{\underset{i}{S}}$"),
    (f"<mjx-container>{svg('msubsup(#x #2 #i)')}</mjx-container>", "$x_i^2$"),
    (svg("mfrac(#a #b rect)"), r"$\frac{a}{b}$"),
    (span("math inline", r"\(a\ \)"), "$a$"),
    (span("math display", "\\[a\n=b\\]"), "$$a =b$$"),
    (span("math inline", "<em>x</em><sup>2</sup>"), "$x^2$"),
    (span("math-container", r"$$\text{if $x$}$$"), r"$$\text{if \(x\)}$$"),
    ('<div class="math">x^2 = 50%</div>', r"$$x^2 = 50\%$$"),
    ('<math-renderer class="js-inline-math">$x$</math-renderer>', "$x$"),
    ('<span class="ql-formula" data-value="e^x">ex</span>', "$e^x$"),
    ('<span data-tex="e^x">ex</span>', "$e^x$"),
    (
        span(
            "mwe-math-element",
            r'<span style="display: none"><math alttext="{\displaystyle a^{2}}"></math></span>'
            '<img class="mwe-math-fallback-image-inline" alt="a">',
        ),
        "$a^{2}$",
    ),
    (r'<img class="tex" alt="{\displaystyle a}+{b}">', r"${\displaystyle a}+{b}$"),
    (
        span(
            "texhtml",
            "<i>x</i><sub>1</sub> ≤ ",
            span("sfrac", span("tion", span("num", "1"), span("sr-only", "/"), span("den", "π"))),
        ),
        r"$x_1 \le \frac{1}{\pi}$",
    ),
    ('<img src="/latex.php?latex=a+%2B+b&bg=fff">', "$a + b$"),
    (r'<img src="/svg.image?\inline&space;a+b">', "$a+b$"),
    ('<img src="/cgi-bin/mimetex.cgi?x%5E2">', "$x^2$"),
    ('<img src="/chart?cht=tx&chl=x%5E2">', "$x^2$"),
    ('<img src="/equation?tex=x%5E2">', "$x^2$"),
    (r'<img class="ql-img-displayed-equation" alt="\[x\]">', "$$x$$"),
    ('<div class="math"><p><img src="_images/math/0a.png" alt="x^2"></p></div>', "$$x^2$$"),
    ('<img class="formulaInl" alt="$x$">', "$x$"),
    (r'<img src="img4.png" alt="\begin{displaymath}x\end{displaymath}">', "$$x$$"),
    (
        r'<table class="ltx_equation"><tr><td class="ltx_eqn_center_padleft">'
        r'<td><math alttext="\displaystyle a=b"></math><td class="ltx_eqn_eqno">(1)</table>',
        r"$$a=b \tag{1}$$",
    ),
    (
        '<table class="ltx_equationgroup"><tr><td><math alttext="a"></math><td><math alttext="=b"></math>'
        '<tr><td><td><math alttext="=c"></math></table>',
        r"$$\begin{align*} a & =b \\ & =c \end{align*}$$",
    ),
]


@pytest.mark.parametrize(("markup", "tex"), ELEMENTS)
def test_a_formula_comes_out_once_in_a_cell(markup, tex):
    assert (
        marked(f"<table><tr><td>So {markup}.</table>") == f"<table><tbody><tr><td>So «{tex}».</td></tr></tbody></table>"
    )


TEXTS = [
    (r"\(x\) or \[y\]", "«$x$» or «$$y$$»"),
    ("$x$ costs $5, and $$y$$ $6", "«$x$» costs $5, and «$$y$$» $6"),
    (r"a<br>\begin{align}x\\[2pt]<br>y\end{align}<br>b", r"a<br>«$$\begin{align}x\\[2pt] y\end{align}$$»<br>b"),
    (r"\begin{equation}x\end{equation}", "«$$x$$»"),
    ("[latex]x^2[/latex], $latex y&s=2$", "«$x^2$», «$y$»"),
]


@pytest.mark.parametrize(("text", "expected"), TEXTS)
def test_tex_is_found_in_text(text, expected):
    assert marked(text, LOADER) == expected


def test_without_a_renderer_delimiters_need_a_command():
    assert marked(r"\(x\), $y$ and \(\alpha\)") == r"\(x\), $y$ and «$\alpha$»"


@pytest.mark.parametrize(
    "body",
    [
        "From $5 to $10, $5-$10, 5$ or 6$, US$3/$4, rated $$ to $$$",
        "echo $HOME/$USER, $a:$b, $(pwd)/$(date), kill $$ and $$",
        r"s/\(.*\)/\1/, \([a-z]\), \(cat\|dog\), \[citation needed\]",
        r'<pre>\(x\) <span class="math">x</span></pre><code><b>$x$</b></code><textarea>\[x\]</textarea>',
        '<span class="math">Mathematics</span><div class="formula">H2O</div><span data-formula="A1+B1">3</span>',
        '<span class="katex"><p>A whole page</p></span>',
        '<img src="/math/kids.png" alt="Children"><img alt="$5 off"><img class="latex" alt="Latex gloves">',
    ],
)
def test_other_things_stay_as_they_are(body):
    assert marked(body, LOADER) == body


def test_a_hidden_formula_stays_hidden():
    assert marked(f'<div hidden=""><math>{HALF}</math></div>') == r'<div hidden="">«$\frac{1}{2}$»</div>'


@pytest.mark.parametrize(
    ("start", "repeated", "end"),
    [
        ("<math>", "<msqrt>", "z"),
        ('<span class="katex"><span class="katex-html">', "<span>", "z"),
        ("<mjx-container>", "<mjx-mrow>", "<mjx-mi>z"),
        ("", '<span class="texhtml">', "z"),
        ("", '<span class="katex">', "<p>z"),
        ("", '<span class="math">', "z"),
        ('<script type="math/asciimath">', "sqrt(", "z</script>"),
        ("", r"\( \[ \begin{align} [latex] ", "z"),
        ("", r"\(z\)<br>", ""),
        ("", "<math><mi>z</mi></math>", ""),
    ],
)
def test_ten_thousand_of_a_thing_lose_nothing_and_take_little_time(start, repeated, end):
    began = time.process_time()
    assert "z" in marked(start + repeated * 10_000 + end, LOADER)
    assert time.process_time() - began < 3


def test_damaged_markup_never_raises():
    chance = random.Random(0)
    samples = [markup for markup, _ in ELEMENTS + TEXTS] + [f"<math>{expand(short)}</math>" for short, _ in MATHML]
    samples += [span("katex", span("katex-html", spans)) for spans, _ in KATEX]
    pieces = [re.findall(r"<[^>]*>|[^<]", sample) for sample in samples]
    extras = [piece for sample in pieces for piece in sample] + [span(name) for name in sorted(markers.FORMULA_CLASSES)]
    for _ in range(1500):
        sample = chance.choice(pieces) + chance.choice(pieces)
        marked("".join(chance.choices([piece, "", chance.choice(extras)], [8, 1, 1])[0] for piece in sample), LOADER)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<math><apply><divide/><ci>a</ci><ci>b</ci></apply></math>", r"$\frac{a}{b}$"),
        ("<math><apply><times/><cn>2</cn><apply><plus/><ci>a</ci><ci>b</ci></apply></apply></math>", r"$2\cdot(a+b)$"),
        ("<math><apply><power/><apply><sin/><ci>x</ci></apply><cn>2</cn></apply></math>", r"$(\sin(x))^2$"),
        ("<script type='math/tex; mode=display'>x^2</script>", "$$x^2$$"),
        ("<img class=inlineformula alt='x^2+1'>", "$x^2+1$"),
        ("<code class='language-math math-inline'>x^2</code>", "$x^2$"),
    ],
)
def test_a_formula_alone_in_a_fragment(markup, text):
    assert read_page(markup).text == text


def test_a_page_with_formulas_has_further_limits():
    names = "".join(f"<i a{number}=1>x</i>" for number in range(21_000))
    assert "20,000 different names" in read_page(f"<math><mi>x</mi></math>{names}").unreadable
    copies = f"<p><b title={'a' * 50_000}>" + "x<p>" * 2000
    assert "64 MiB" in read_page(f"<math><mi>x</mi></math>{copies}").unreadable
