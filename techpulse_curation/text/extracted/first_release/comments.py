"""Leaves out the comments under an article. The replies in a thread are often marked up alike, and stay."""

import numpy as np

from techpulse_curation.text.extracted.first_release.layout import FirstLayout
from techpulse_curation.text.extracted.first_release.outline import BlockKind
from techpulse_curation.text.extracted.first_release.vocabulary import HINT

# Bytes of prose between headline and comments. With fewer, the page is a link or a question and its discussion.
MIN_LEAD = 300
MIN_ARTICLE_LEAD = 20


def without_comments(layout: FirstLayout) -> FirstLayout:
    boxes = [box for box, hints in enumerate(layout.box_hints) if HINT["comment"] in hints]
    if not boxes or layout.clues.is_thread:
        return layout

    prose_before = np.concatenate(([0], layout.prose.cumsum()))
    wanted = np.ones(len(layout.texts), dtype=bool)
    reached, have_begun = 0, False
    for box, following in zip(boxes, [*boxes[1:], None], strict=True):
        start, end = layout.start[box], layout.end[box]
        lead = prose_before[start] - prose_before[layout.headline]
        if start < reached or lead < MIN_ARTICLE_LEAD:
            continue
        reached = end
        # A manual may have a section about comments. That holds no single comments, and has code or more text after.
        has_entries = following is not None and layout.start[following] <= end
        is_section = (layout.kind[start:end] == BlockKind.CODE).any() or prose_before[-1] - prose_before[end] > lead
        if (has_entries or not is_section) and (have_begun or _follows_article(layout, start, lead)):
            wanted[start:end] = False
            # A mere count of comments, under the headline, does not begin them.
            have_begun |= prose_before[end] - prose_before[start] > MIN_ARTICLE_LEAD
    return layout if wanted.all() else FirstLayout(layout.outline.keeping(wanted.tolist()), layout.clues)


def _follows_article(layout: FirstLayout, start: int, lead: float) -> bool:
    before = slice(layout.headline, start)
    if layout.hints[HINT["comment"], before] @ layout.prose[before] > lead / 2:
        return False
    if layout.hints[HINT["forum"], start] and not layout.clues.is_article:
        return False
    return lead >= MIN_LEAD or bool(layout.hints[HINT["article"], before] @ layout.prose[before] > MIN_ARTICLE_LEAD / 4)
