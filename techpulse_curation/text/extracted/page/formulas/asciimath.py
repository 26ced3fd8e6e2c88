"""From the common part of AsciiMath to TeX."""

import re

from techpulse_curation.text.extracted.page.formulas.element import MAX_DEPTH
from techpulse_curation.text.extracted.page.formulas.mathml import scripts
from techpulse_curation.text.extracted.page.formulas.symbols import FUNCTIONS, SYMBOLS, as_text, symbol
from techpulse_curation.text.extracted.page.formulas.tex import join

_SIGNS = "+- ± -: ÷ xx × * ⋅ ** ∗ <= ≤ >= ≥ != ≠ -= ≡ ~~ ≈ -> → => ⇒ <=> ⇔ oo ∞ del ∂ grad ∇ !in ∉ sub ⊂ uu ∪ nn ∩ AA ∀"
_SIGNS += " EE ∃ ... … RR ℝ NN ℕ ZZ ℤ QQ ℚ CC ℂ"
_NAMES = {tex[1:]: tex for tex in SYMBOLS.values() if re.fullmatch(r"\\[A-Za-z]+", tex)}
_NAMES |= {name: "\\" + name for name in FUNCTIONS}
_NAMES |= {name: symbol(sign) for name, sign in re.findall(r"(\S+) (\S)", _SIGNS)}
_COMMANDS = {name: rf"\{name}{{%s}}" for name in ("sqrt", "hat", "bar", "vec", "dot", "ddot", "tilde", "text")}
_COMMANDS |= {"abs": "|%s|", "bb": r"\mathbf{%s}", "frac": r"\frac{%s}{%s}", "root": r"\sqrt[%s]{%s}"}
_WORDS = "|".join(map(re.escape, sorted([*_NAMES, *_COMMANDS], key=len, reverse=True)))
_TOKEN = re.compile(rf'"[^"]*"|\d+(?:\.\d+)?|{_WORDS}|\S')
_OPENING, _CLOSING = set("([{"), set(")]}")


def to_tex(source: str) -> str:
    tokens = _TOKEN.findall(source)[::-1]

    def take(mark: str) -> bool:
        return bool(tokens) and tokens[-1] == mark and bool(tokens.pop())

    def simple(depth: int) -> tuple[str, str]:
        """An operand as it stands, and without the brackets that only group it."""
        token = tokens.pop() if tokens else ""
        if depth < MAX_DEPTH and token in _OPENING:
            inner = sequence(depth + 1)
            return join([symbol(token), inner, symbol(tokens.pop()) if tokens else ""]), inner
        if depth < MAX_DEPTH and (command := _COMMANDS.get(token)):
            tex = command % tuple(simple(depth + 1)[1] for _ in range(command.count("%")))
        else:
            tex = as_text(token[1:-1]) if token[:1] == '"' else _NAMES.get(token) or join(map(symbol, token))
        return tex, tex

    def scripted(depth: int) -> tuple[str, str]:
        tex, bare = simple(depth)
        marks = scripts(simple(depth)[1] if take("_") else "", simple(depth)[1] if take("^") else "")
        return tex + marks, tex + marks if marks else bare

    def sequence(depth: int) -> str:
        pieces = []
        while tokens and not (depth and tokens[-1] in _CLOSING):
            tex, bare = scripted(depth)
            pieces.append(rf"\frac{{{bare}}}{{{scripted(depth)[1]}}}" if take("/") else tex)
        return join(pieces)

    return sequence(0)
