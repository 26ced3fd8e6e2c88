"""Describes each block of a page in numbers: its own text, the boxes around it, and its neighbours.

Each matrix has a row for each feature and a column for each block.
"""

from collections import Counter

import numpy as np
from numpy.typing import ArrayLike

from techpulse_curation.text.extracted.first_release.layout import FirstLayout, Numbers
from techpulse_curation.text.extracted.first_release.outline import BlockKind
from techpulse_curation.text.extracted.first_release.vocabulary import HINT, TEXT_HINT, TEXT_HINTS

_SENTENCE_ENDS = frozenset('.!?。！？।؟"”')
_ROLES = {"h1": 0, "h2": 1, "h3": 1, "h4": 1, "h5": 1, "h6": 1, "p": 2, "li": 3, "dd": 3, "dt": 3, "td": 4}
_PAGE_HINTS = [HINT[name] for name in ("article", "manual", "post", "thread", "forum", "comment", "member", "code")]
_CHARACTER_KINDS = (b"0123456789", bytes(range(ord("A"), ord("Z") + 1)), b",", b".", b"|/:-()[]@#")
_KIND_OF_BYTE = np.array(
    [next((kind for kind, members in enumerate(_CHARACTER_KINDS, 1) if byte in members), 0) for byte in range(256)]
)
_OPENING_BYTES = 96
_TELLING_WORDS = frozenset(TEXT_HINT)


def describe(layout: FirstLayout) -> Numbers:
    own, hints = _own_text(layout), _hints(layout)
    return np.vstack(
        (
            own,
            _neighbours(own[:5]),
            _opening(layout),
            hints,
            _surroundings(layout),
            _place(layout),
            _whole_page(layout, hints),
            weigh(layout, layout.prose / layout.size),
        )
    )


def weigh(layout: FirstLayout, belief: Numbers) -> Numbers:
    """How much of the text around each block is main text, given a belief about each block."""
    mass = belief * layout.size
    total = mass.sum() + 1e-6
    in_box, in_style = layout.per_box(mass), layout.per_style(mass)
    density = in_box / layout.per_box(layout.size)
    fullest = np.argmax(density * in_box)
    closest = np.bincount(layout.ancestors[0], mass).argmax()
    position = np.arange(len(mass))
    before = (mass.cumsum() - mass) / total
    return np.vstack(
        (
            belief,
            _neighbours(belief[None]),
            *(_window(mass, reach) / _window(layout.size, reach) for reach in (2, 8)),
            density[layout.ancestors],
            in_box[layout.ancestors] / total,
            *((layout.start[box] <= position) & (position < layout.end[box]) for box in (fullest, closest)),
            layout.ancestors[0] == closest,
            np.sqrt(np.abs([before, 1 - before - mass / total, in_style / total])),
            in_style / layout.per_style(layout.size),
        )
    )


def _hints(layout: FirstLayout) -> Numbers:
    """Where comments or replies are most of what is left of a page, they are the posts of a thread."""
    hints = layout.hints.copy()
    thread = hints[HINT["thread"]]
    for entries in (hints[HINT["comment"]], hints[HINT["reply"]]):
        if (entries > 0) @ layout.prose > layout.prose.sum() * (0.3 if layout.clues.is_thread else 0.6):
            thread[:], entries[:] = np.maximum(thread, entries), 0
    return hints


def _own_text(layout: FirstLayout) -> Numbers:
    texts = layout.texts
    copies = Counter(texts)
    summary = layout.clues.summary[:40] or "\0"
    roles = np.array([_ROLES.get(box.tag, -1) for box in layout.outline.boxes])[layout.box]
    return np.vstack(
        (
            _scaled(layout.size),
            layout.linked,
            [text[-1] in _SENTENCE_ENDS for text in texts],
            roles == np.arange(5)[:, None],
            layout.kind == np.array([[BlockKind.CODE], [BlockKind.ROW]]),
            layout.marked,
            [text[-1] == ":" for text in texts],
            [text.endswith(("…", "...", "…]", "...]")) for text in texts],
            [text.startswith(summary) for text in texts],
            [1 / copies[text] for text in texts],
        )
    )


def _opening(layout: FirstLayout) -> Numbers:
    """The kinds of character and the telling words that a block starts with."""
    openings = [text[:_OPENING_BYTES].encode() for text in layout.texts]
    sizes = np.array([len(opening) for opening in openings])
    count, rows = len(openings), len(_CHARACTER_KINDS) + 1
    cells = _KIND_OF_BYTE[np.frombuffer(b"".join(openings), np.uint8)] * count + np.repeat(np.arange(count), sizes)
    shares = np.bincount(cells, minlength=rows * count).reshape(rows, count)[1:] / sizes
    cues = np.zeros((len(TEXT_HINTS), count))
    for index, opening in enumerate(openings):
        for word in _TELLING_WORDS.intersection(opening.lower().split()):
            cues[TEXT_HINT[word], index] = 1
    return np.vstack((np.sqrt(shares), cues))


def _surroundings(layout: FirstLayout) -> Numbers:
    counts, sizes = layout.end - layout.start, layout.per_box(layout.size)
    around = layout.ancestors[:3]
    alike = layout.per_style(np.ones(len(layout.texts)))
    return np.vstack(
        (
            (layout.per_box(layout.size * layout.linked) / sizes)[around],
            _scaled(counts[around]),
            _scaled((sizes / counts)[around]),
            _scaled([alike, layout.per_style(layout.size) / alike]),
            layout.per_style(layout.linked) / alike,
        )
    )


def _place(layout: FirstLayout) -> Numbers:
    """Where a block stands against the headline."""
    headline, prose = layout.headline, layout.prose.cumsum()
    distance = np.arange(len(prose)) - headline
    holds_headline = (layout.start <= headline) & (headline < layout.end)
    return np.vstack(
        (
            distance < 0,
            distance == 0,
            _scaled(abs(distance)),
            (prose - prose[headline]) / prose[-1],
            holds_headline[layout.ancestors[:3]],
        )
    )


def _whole_page(layout: FirstLayout, hints: Numbers) -> Numbers:
    shares = (hints[_PAGE_HINTS] > 0) @ layout.prose / layout.prose.sum()
    facts = [*shares, layout.clues.is_article, layout.clues.is_thread, _scaled(len(layout.texts))]
    return np.repeat(np.array(facts)[:, None], len(layout.texts), axis=1)


def _neighbours(rows: Numbers) -> Numbers:
    """The values of the block before and of the block after."""
    shifted = np.zeros((2, *rows.shape))
    shifted[0, :, 1:], shifted[1, :, :-1] = rows[:, :-1], rows[:, 1:]
    return shifted.reshape(-1, rows.shape[1])


def _window(values: Numbers, reach: int) -> Numbers:
    return np.convolve(values, np.ones(2 * reach + 1))[reach:-reach]


def _scaled(amounts: ArrayLike) -> Numbers:
    return np.log1p(np.asarray(amounts, dtype=float)) / 5
