"""What gives a formula away. A page with none of these has no formulas, and need not be searched for them."""

from techpulse_curation.text.extracted.page.formulas.symbols import words

# Elements that hold one formula, in any number of renderings.
FORMULA_TAGS = frozenset({"math", "mml:math", "m:math", "mjx-container", "math-renderer", "d-math"})
MATHJAX_FRAMES = words("""
    MathJax MathJax_Display MathJax_SVG MathJax_SVG_Display MathJax_CHTML MJXc-display MathJax_MathML MathJax_PHTML
    MathJax_PHTML_Display MathJax_Preview
""")
EQUATION_TABLES = frozenset({"ltx_equation", "ltx_equationgroup"})
RENDERED = MATHJAX_FRAMES | EQUATION_TABLES | {"katex", "katex-display", "mwe-math-element", "ql-formula", "texhtml"}
# Classes of an element whose text is a formula, or of a formula's image. The vague ones have other uses too.
SOURCES = words("""
    math math-container math-tex math-inline math-display arithmatex katex-eq wp-katex-eq mathjax-latex MathJax_Source
    ztext-math tex-math
""")
CODE_SOURCES = frozenset({"math-inline", "math-display", "js-render-math"})  # Markdown puts these in <code>.
VAGUE = frozenset({"tex", "latex", "equation", "formula"})
IMAGES = words("""
    mwe-math-fallback-image-inline mwe-math-fallback-image-display ql-img-inline-formula ql-img-displayed-equation
    formulaInl formulaDsp latexcenter equation_image Wirisformula texrender inlineformula displayformula
""")

FORMULA_CLASSES = RENDERED | SOURCES | CODE_SOURCES | VAGUE | IMAGES  # Whole words of `class`, in this case.
FORMULA_ATTRIBUTES = frozenset(
    {"data-tex", "data-latex", "data-math", "data-formula", "data-mathml", "data-mml-node", "data-equation-content"}
)
# Parts of an `img`'s `src`, in this case. A service draws the TeX that its URL holds.
IMAGE_SERVICES = (
    "latex.php?",
    ".latex?",
    "svg.image?",
    "png.image?",
    "gif.image?",
    "tex.cgi?",
    "cht=tx",
    "?tex=",
    "render/math?",
)
IMAGE_SOURCES = (*IMAGE_SERVICES, "/math/", "quicklatex", "latexrender")
IMAGE_ALTS = ("$", "\\")  # How an `img`'s `alt` begins.
SCRIPT_TYPE = "math/"  # How a `script`'s `type` begins.
RENDERERS = ("mathjax", "katex")  # In any case. Only with one is plain `$x$` a formula; a `script`'s `src` shows it.
# In text. TeX without one of these is between dollar signs already, and `$$` alone is mostly a price range.
TEXT_MARKS = ("\\(", "\\[", "\\begin{", "$\\", "$latex ", "[latex", "[tex]", "[itex]", "[math]")
