"""Chooses the blocks that make a page's main text."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.text.extracted.first_release.classifier import shipped_classifier
from techpulse_curation.text.extracted.first_release.comments import without_comments
from techpulse_curation.text.extracted.first_release.layout import FirstLayout, Numbers
from techpulse_curation.text.extracted.first_release.metadata import FirstClues
from techpulse_curation.text.extracted.first_release.outline import BlockKind, FirstOutline
from techpulse_curation.text.extracted.first_release.rendering import render
from techpulse_curation.text.extracted.first_release.vocabulary import HINT

Chosen = NDArray[np.bool_]

PLAIN_PAGE_BLOCKS = 20
MIN_QUOTATION_BYTES = 80
DOUBT = 0.3

_CLUTTER = ("header", "aside", "footer", "menu", "related", "promotion", "sharing", "overlay", "hidden", "signature")


class SelectionRules(NamedTuple):
    threshold: float
    doubted: tuple[str, ...]
    quotes_itself: bool


_THREAD = SelectionRules(threshold=0.5, doubted=("signature", "overlay"), quotes_itself=True)
_ARTICLE = SelectionRules(threshold=0.5, doubted=("caption", "overlay"), quotes_itself=True)
_OTHER = SelectionRules(threshold=0.35, doubted=(), quotes_itself=False)


def main_text(outline: FirstOutline, clues: FirstClues) -> str:
    if not outline.blocks:
        return ""
    layout = without_comments(FirstLayout(outline, clues))
    rules = _THREAD if clues.is_thread else _ARTICLE if clues.is_article else _OTHER
    chosen = _likeliest(layout, shipped_classifier().beliefs(layout), rules)
    chosen |= _plainly_content(layout, chosen)
    indexes = np.flatnonzero(chosen).tolist()
    return render(layout.outline, _without_repeats(layout, indexes) if rules.quotes_itself else indexes)


def _likeliest(layout: FirstLayout, beliefs: Numbers, rules: SelectionRules) -> Chosen:
    """The threshold is lower on a page where even the best blocks are in doubt, so that it does not come out empty."""
    beliefs = np.where(_marked(layout, rules.doubted), beliefs * DOUBT, beliefs)
    return beliefs >= rules.threshold * np.average(beliefs, weights=beliefs * layout.size + 1e-12)


def _plainly_content(layout: FirstLayout, chosen: Chosen) -> Chosen:
    """Code and tables in the midst of the text. On a small page, unlike those it was fitted on, the classifier errs
    most, so there it is everything in the text's box that is not marked as clutter."""
    plain = _in_text_box(layout, chosen) & ~_marked(layout, _CLUTTER) & (layout.linked < 0.5)
    return plain if len(chosen) <= PLAIN_PAGE_BLOCKS else plain & (layout.kind != BlockKind.PROSE)


def _marked(layout: FirstLayout, hints: tuple[str, ...]) -> Chosen:
    """A box that holds nearly the whole page is no sidebar, whatever it is called."""
    return layout.hints[[HINT[name] for name in hints]].max(axis=0, initial=0) > 0.4


def _in_text_box(layout: FirstLayout, chosen: Chosen) -> Chosen:
    """The blocks in the smallest box of several that holds nearly all of the chosen text."""
    held = layout.per_box(layout.size * chosen)
    box = np.flatnonzero((held >= 0.9 * held[0]) & (layout.end - layout.start > 1)).max(initial=0)
    position = np.arange(len(chosen))
    return (layout.start[box] <= position) & (position < layout.end[box])


def _without_repeats(layout: FirstLayout, indexes: list[int]) -> list[int]:
    """A reply's quotation of an earlier post, or a pull quote, says nothing new."""
    firsts = {layout.texts[index]: index for index in reversed(indexes)}
    may_repeat = (layout.size < MIN_QUOTATION_BYTES) | (layout.kind != BlockKind.PROSE)
    return [index for index in indexes if may_repeat[index] or firsts[layout.texts[index]] == index]
