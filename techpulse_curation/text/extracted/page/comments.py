"""Leaves out the comments under an article. The replies in a thread are often marked up alike, and stay."""

import numpy as np

from techpulse_curation.text.extracted.page import traits as t
from techpulse_curation.text.extracted.page.layout import PageLayout, lay_out
from techpulse_curation.text.extracted.page.metadata import Clues
from techpulse_curation.text.extracted.page.vocabulary import HINT, HINT_COLUMN

# Bytes of prose between headline and comments. With fewer, the page is a link or a question and its discussion.
MIN_LEAD = 300
MIN_ARTICLE_LEAD = 20


def without_comments(layout: PageLayout, clues: Clues) -> PageLayout:
    boxes = layout.outline.boxes
    boxes = boxes.compress((boxes["hints"] & HINT["comment"] != 0) & (boxes["start"] < boxes["end"]))
    if not len(boxes) or clues.is_thread:
        return layout

    def since_headline(prose: np.ndarray) -> list[float]:
        before = np.concatenate(([0], prose.cumsum()))
        return list((before - before[layout.headline]).tolist())

    prose = since_headline(layout.prose)
    in_comments, in_article = (
        since_headline(layout.hints[:, HINT_COLUMN[name]] * layout.prose) for name in ("comment", "article")
    )

    def follows_article(start: int) -> bool:
        if in_comments[start] > prose[start] / 2 or (
            layout.hints[start, HINT_COLUMN["forum"]] and not clues.is_article
        ):
            return False
        return prose[start] >= MIN_LEAD or in_article[start] > MIN_ARTICLE_LEAD / 4

    wanted = np.ones(len(layout.size), dtype=bool)
    reached, have_begun = 0, False
    starts = boxes["start"].tolist()
    for start, end, holds, following in zip(
        starts, boxes["end"].tolist(), boxes["holds"].tolist(), [*starts[1:], len(prose)], strict=True
    ):
        if start < reached or prose[start] < MIN_ARTICLE_LEAD:
            continue
        reached = end
        # A manual may have a section about comments. That holds no single comments, and has code or more text after.
        is_section = following > end and (holds & t.PRE or prose[-1] - prose[end] > prose[start])
        if not is_section and (have_begun or follows_article(start)):
            wanted[start:end] = False
            # A mere count of comments, under the headline, does not begin them.
            have_begun |= prose[end] - prose[start] > MIN_ARTICLE_LEAD
    return layout if wanted.all() else lay_out(layout.outline.keeping(wanted), clues.title)
