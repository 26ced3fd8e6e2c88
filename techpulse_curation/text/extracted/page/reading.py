"""Parses a page once, and takes from it all that the stage needs."""

import html as entities
import re
from collections.abc import Collection

from techpulse_curation.text.extracted.opt_out import find_opt_out
from techpulse_curation.text.extracted.page.authors import author_of
from techpulse_curation.text.extracted.page.classifier import BlockClassifier, shipped_classifier
from techpulse_curation.text.extracted.page.comments import without_comments
from techpulse_curation.text.extracted.page.findings import Page
from techpulse_curation.text.extracted.page.foreign import foreign_language
from techpulse_curation.text.extracted.page.kinds import KINDS
from techpulse_curation.text.extracted.page.layout import lay_out
from techpulse_curation.text.extracted.page.licences import licence_of
from techpulse_curation.text.extracted.page.limits import LimitError
from techpulse_curation.text.extracted.page.metadata import Metadata
from techpulse_curation.text.extracted.page.outline import Outline
from techpulse_curation.text.extracted.page.parsing import ParsedPage, parse
from techpulse_curation.text.extracted.page.rendering import render
from techpulse_curation.text.extracted.page.selection import choose
from techpulse_curation.text.extracted.page.skeleton import skeleton_of

MIN_STATED_BODY = 200
"""In characters. Some sites state a summary as the body."""

_BLOCK_TAG = re.compile(r"</(?:p|div|h\d|li)>|<br\b", re.I)
_CLOSING_TAG = re.compile(r"</(?:a|b|code|em|i|span|strong)>", re.I)
_ANY_TAG = re.compile(r"</?[a-z][^<>]*+>")


def read_page(
    html: str | bytes,
    url: str | None = None,
    *,
    markdown: bool = True,
    languages: Collection[str] = (),
    classifier: BlockClassifier | None = None,
) -> Page:
    """Bytes are UTF-8."""
    try:
        skeleton = skeleton_of(html.encode() if isinstance(html, str) else html)
        stated = Metadata(skeleton)
        found = Page(
            date=stated.date(), canonical_url=stated.canonical_url(), opt_out=find_opt_out(stated.directives())
        )
        stated_body = stated.linked_data.body()
        if not stated_body and (foreign := foreign_language(skeleton.markup, stated.language, languages)):
            return found._replace(page_language=foreign[0], page_language_score=foreign[1])

        page = parse(skeleton, stated, url)
        text, kind = _main_text(page, classifier or shipped_classifier(), markdown)
        if stated_body and _is_missing(stated_body, text, page.outline):
            body = skeleton_of(_as_html(stated_body))
            text, kind = (
                _whole_text(parse(body, Metadata(body), url), markdown),
                "thread" if page.clues.is_thread else "article",
            )
    except LimitError as error:
        return Page(unreadable=str(error))
    return found._replace(
        text=text,
        title=page.clues.title or None,
        page_author=author_of(stated, page.outline),
        page_kind=kind,
        page_licence=licence_of(stated, page.outline),
    )


def _main_text(page: ParsedPage, classifier: BlockClassifier, markdown: bool) -> tuple[str, str | None]:
    if page.is_fragment or not len(page.outline.blocks):
        return _whole_text(page, markdown), None
    layout = without_comments(lay_out(page.outline, page.clues.title), page.clues)
    kinds, beliefs = classifier.judge(layout, page.clues)
    return render(layout.outline, choose(layout, page.clues, kinds, beliefs), markdown=markdown), KINDS[kinds.argmax()]


def _whole_text(page: ParsedPage, markdown: bool) -> str:
    return render(page.outline, list(range(len(page.outline.blocks))), markdown=markdown)


def _is_missing(stated_body: str, text: str, outline: Outline) -> bool:
    """Whether the article that JSON-LD holds is mostly not on the page, by a few samples of its words."""
    words = _ANY_TAG.sub(" ", stated_body).split()
    size = sum(map(len, words)) + len(words)
    found = min(len(text), int(outline.nodes["prose"][0]))  # An empty page's text may be its menus.
    if size < max(MIN_STATED_BODY, found / 2):
        return False
    samples = [" ".join(words[at : at + 3]).encode()[:30] for at in range(0, len(words), len(words) // 12 + 1)]
    return found < size / 4 or 3 * sum(sample in outline.text for sample in samples) < len(samples)


def _as_html(body: str) -> bytes:
    """It may be text, HTML, or HTML that was escaped once more."""
    body = entities.unescape(body) if "&lt;/" in body else body
    if _BLOCK_TAG.search(body):
        return body.encode()
    return ("<p>" + (body if _CLOSING_TAG.search(body) else body.replace("<", "&lt;")).replace("\n", "<p>")).encode()
