"""The documented removal of passages by brute force, and texts that are full of repeats."""

import re
import unicodedata

from techpulse_curation_tests.text.deduped.reference import UNSPACED

CODE = re.compile(r"^```\n.*?\n```$|^    [^\n]*", re.M | re.S)
_MARKS = re.compile(r"^(?:> |- |#+ |\d\. )", re.M)
_WORD = re.compile(rf"[{UNSPACED}]|(?:-?\.?(?=\d))?\w(?:[^\s{UNSPACED}]*[^\W{UNSPACED}])?[%#]*")
# The markup that `scrapbook` writes. Its stray marks are followed by a space.
_SPAN = re.compile(r"\[\w[^][]*\]\(\w\)|`\w[^`]*`|\*\*\w[^*]*\*\*|^\| .* \|$", re.M | re.I)
TABLE = re.compile(r"^(\| .* \|)\n\|-\|-\|((?:\n\| .* \|)*)$", re.M)


def _blank(match):
    return " " * len(match[0])


def _placed(text):
    """Each word with its place in the composed text, and a None for each code block."""
    code = [(block.start(), None) for block in CODE.finditer(text)]
    prose = _MARKS.sub(_blank, CODE.sub(_blank, text))
    found = [(word.start(), word[0].lower()) for word in _WORD.finditer(prose)]
    return sorted(code + found)


def words(text):
    return [word for _, word in _placed(unicodedata.normalize("NFC", text))]


def spans(text):
    return _SPAN.findall(CODE.sub("", unicodedata.normalize("NFC", text)))


def _spare_markup(text, gone):
    """A span goes only whole, and a header only with its whole table."""
    text = unicodedata.normalize("NFC", text)
    places, prose = [place for place, _ in _placed(text)], CODE.sub(_blank, text)

    def within(start, end):
        return {number for number, place in enumerate(places) if start <= place < end}

    wholes = [(within(*span.span()),) * 2 for span in _SPAN.finditer(prose)]
    wholes += [(within(*table.span(1)), within(*table.span())) for table in TABLE.finditer(prose)]
    return gone.difference(*(part for part, needed in wholes if not needed <= gone))


def runs(sequence):
    windows = ((start, tuple(sequence[start : start + 50])) for start in range(len(sequence) - 49))
    return [(start, window) for start, window in windows if None not in window]


class Reference:
    """Is given the documents in order of priority."""

    def __init__(self):
        self.held = {}

    def admit(self, name, text, *, cuts=True):
        """The words that stay, and for each word that goes, the documents that hold a run with it."""
        own, holders = words(text), {}
        for start, run in runs(own):
            for place in range(start, start + 50) if cuts and run in self.held else ():
                holders.setdefault(place, set()).update(self.held[run])
        gone = _spare_markup(text, set(holders))
        for _, run in runs([None if place in gone else word for place, word in enumerate(own)]):
            self.held.setdefault(run, set()).add(name)
        return [word for place, word in enumerate(own) if place not in gone], {place: holders[place] for place in gone}


def _word(choose, number):
    """Now and then it has punctuation, which makes it another word or does not."""
    shapes = ["-{}", ".{}", "{}%", "{}#", "1.{}", "1:{}", "1{}", "({})", "“{}”!"]
    return choose.choice(shapes).format(number) if choose.random() < 0.004 else f"{'wé새'[number % 3]}{number}"


def _marked_up(choose, tokens, gaps):
    """Takes some of these, and sets them as a span or a table."""
    taken = [tokens.pop() for _ in range(min(choose.choice([1, 2, 6, 12, 30, 64]), len(tokens)))]
    if not all(token[0].isalnum() for token in taken):
        return " ".join(taken)
    if tokens and len(taken) % 2 == 0 and choose.random() < 0.5:
        header, *rows = (f"| {left} | {right} |" for left, right in zip(taken[::2], taken[1::2], strict=True))
        return "\n".join(["\n", header, "|-|-|", *rows, "", tokens.pop()])
    return choose.choice(["[{}](u)", "`{}`", "**{}**"]).format(choose.choice(gaps).join(taken))


def scrapbook(choose):
    """Overlapping stretches of one endless text, and now and then a stutter, with every kind of break between words."""
    tokens = []
    for _ in range(choose.randint(1, 4)):
        start, length = choose.randrange(150), choose.choice([1, 20, 49, 50, 51, 70, 120])
        period = choose.choice([1, 3, 1000, 1000, 1000, 1000])
        start = 0 if period < 1000 else start
        tokens += [_word(choose, start + place % period) for place in range(length)]
        tokens += [f"own{choose.randrange(10**9)}"] * choose.randrange(2)
    gaps = [" "] * 300 + [", ", ". ", "  ", " — ", "\n", "\n\n", "\n\n## ", "\n\n> ", "\r\n", " | ", "\u00a0"] * 2
    gaps += ["\n\n```\nw3 é4  \n\n새5\n```\n\n", "\n\n    w0 = é1\n\n", " [ ", " ** "]
    tokens.reverse()
    text, markup = tokens.pop(), choose.choice([0, 0.03, 0.1])
    while tokens:
        if choose.random() < markup:
            piece = _marked_up(choose, tokens, " " if text.rpartition("\n")[2].startswith("#") else " \n")
            text += piece if piece[0] == "\n" else f" {piece}"
        else:
            text += choose.choice(gaps) + tokens.pop()
    return choose.choice([str, str, str.upper, lambda each: unicodedata.normalize("NFD", each)])(text)
