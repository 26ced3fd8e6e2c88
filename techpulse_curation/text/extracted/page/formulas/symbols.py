"""TeX's names for Unicode's mathematical characters."""

import re
import unicodedata
from functools import lru_cache


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _commands(table: str) -> dict[str, str]:
    return {entry[0]: "\\" + entry[1:] for entry in table.split()}


SYMBOLS = _commands("""
    αalpha βbeta γgamma δdelta ϵepsilon εvarepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa λlambda μmu µmu νnu ξxi
    πpi ϖvarpi ρrho ϱvarrho σsigma ςvarsigma τtau υupsilon ϕphi φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ∆Delta ΘTheta
    ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega ±pm ∓mp ×times ÷div ⋅cdot ·cdot ∙bullet •bullet ∘circ ⋆star
    ⊕oplus ⊖ominus ⊗otimes ⊙odot ∩cap ∪cup ⊔sqcup ∖setminus ∧wedge ∨vee ¬neg †dagger ≤le ≥ge ⩽leqslant ⩾geqslant ≠ne
    ≈approx ≡equiv ∼sim ≃simeq ≅cong ≜triangleq ∝propto ≪ll ≫gg ≲lesssim ≳gtrsim ≺prec ≻succ ⪯preceq ⪰succeq ∈in
    ∉notin ∋ni ⊂subset ⊃supset ⊆subseteq ⊇supseteq ⊊subsetneq ⊑sqsubseteq ⊥perp ⊤top ⊢vdash ⊨models ∤nmid →to
    ←leftarrow ↔leftrightarrow ⇒Rightarrow ⇐Leftarrow ⇔Leftrightarrow ↦mapsto ↑uparrow ↓downarrow ⟶longrightarrow
    ⟵longleftarrow ⟹implies ⟺iff ↪hookrightarrow ⇌rightleftharpoons ∑sum ∏prod ∐coprod ∫int ∬iint ∭iiint ∮oint ⋃bigcup
    ⋂bigcap ⋁bigvee ⋀bigwedge ⨁bigoplus ⨂bigotimes ∞infty ∂partial ∇nabla ∀forall ∃exists ∄nexists ∅emptyset ℵaleph
    ℏhbar ℓell ℘wp ℜRe ℑIm ıimath ∠angle △triangle □square √surd ∴therefore ∵because …ldots ⋯cdots ⋮vdots ⋱ddots
    ⟨langle ⟩rangle \u2329langle \u232arangle \u3008langle \u3009rangle ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ‖| ∥| \\backslash
    {{ }} %% $$ ## && __ \u0338not \ue020not ~sim
""")
SYMBOLS |= {"−": "-", "–": "-", "∗": "*", "∣": "|", "⁄": "/", "∕": "/", "∶": ":", "′": "'", "″": "''", "‴": "'''"}
SYMBOLS |= {"°": r"^\circ", "^": r"\hat{}"} | dict.fromkeys("\u2061\u2062\u2063\u2064\u200b\u2060\ufeff\xad", "")
OVER = _commands("""
    ^hat ˆhat \u0302hat ~tilde ˜tilde ∼tilde \u0303tilde ¯bar ˉbar \u0304bar ‾overline ―overline –overline _overline
    \u0305overline →vec \u20d7vec ←overleftarrow ˙dot \u0307dot ¨ddot \u0308ddot ˇcheck \u030ccheck ˘breve \u0306breve
    ´acute ˊacute `grave ˋgrave ˚mathring ⏞overbrace ︷overbrace
""")
UNDER = _commands("_underline ‾underline ―underline –underline ¯underline \u0332underline ⏟underbrace ︸underbrace")
# A piece of a tall or wide sign, and the sign. The last two are private to MathJax's fonts.
PIECES = dict(zip("⎛⎝⎞⎠⎡⎣⎤⎦⎧⎩⎫⎭\ue152\ue150", "(())[[]]{{}}⏟⏞", strict=True))
FUNCTIONS = words("""
    arccos arcsin arctan arg cos cosh cot coth csc deg det dim exp gcd hom inf ker lg lim liminf limsup ln log max min
    Pr sec sin sinh sup tan tanh
""")
# By MathML's `mathvariant`, or the same words in a character's name. The first that fits wins.
_FONTS = {
    "double-struck": "mathbb",
    "fraktur": "mathfrak",
    "black-letter": "mathfrak",
    "script": "mathcal",
    "calligraphic": "mathcal",
    "sans-serif": "mathsf",
    "monospace": "mathtt",
    "bold-italic": "boldsymbol",
    "bold italic": "boldsymbol",
    "bold": "mathbf",
}


def in_font(tex: str, variant: str) -> str:
    font = next((font for name, font in _FONTS.items() if name in variant), None)
    if font == "mathbf" and tex.startswith("\\"):
        font = "boldsymbol"
    return rf"\{font}{{{tex}}}" if font and tex else tex


@lru_cache(maxsize=4096)
def symbol(character: str) -> str:
    if character in SYMBOLS:
        return SYMBOLS[character]
    kind, *codes = unicodedata.decomposition(character).split() or [""]
    if kind == "<font>":
        return in_font(symbol(chr(int(codes[0], 16))), unicodedata.name(character).lower())
    if codes == ["0338"]:
        return r"\not" + symbol(chr(int(kind, 16)))
    if kind in ("<super>", "<sub>"):
        return ("^" if kind == "<super>" else "_") + symbol(chr(int(codes[0], 16)))
    return " " if character.isspace() else character


def as_text(text: str) -> str:
    """Words within a formula."""
    text = re.sub(r"([{}%$#&_])", r"\\\1", re.sub("[\u200b\u2060-\u2064]", "", text).replace("\\", "∖"))
    return rf"\text{{{text}}}" if text.strip() else text and r"\ "
