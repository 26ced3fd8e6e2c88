"""What a page says about itself."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser

_THREAD_ADDRESS = re.compile(
    r"[/.](forums?|boards?|discuss|discussions?|threads?|questions|showthread|viewtopic)[/.]|/(t|topic|comments)/\w",
    re.I,
)


@dataclass(frozen=True)
class FirstClues:
    """What helps to find the main text, besides the page's body."""

    title: str = ""
    summary: str = ""
    is_article: bool = False
    is_thread: bool = False


def clues_of(tree: LexborHTMLParser, url: str | None) -> FirstClues:
    tags = dict(reversed(_meta_tags(tree)))  # The first of each name.
    scripts = (script.text() for script in tree.tags("script") if script.attrs.get("type") == "application/ld+json")
    kinds = " ".join([*scripts, *(node.attrs.sget("itemtype") for node in tree.css("[itemtype]"))])
    is_news = "NewsArticle" in kinds or "BlogPosting" in kinds
    has_thread_address = _THREAD_ADDRESS.search(url or tags.get("og:url", "")) is not None
    title = tags.get("og:title") or _first_text(tree, "title") or _first_text(tree, "h1")
    return FirstClues(
        title=" ".join(title.split())[:1000],
        summary=tags.get("og:description") or tags.get("description", ""),
        is_article=is_news or tags.get("og:type") == "article",
        is_thread="DiscussionForumPosting" in kinds or "QAPage" in kinds or (has_thread_address and not is_news),
    )


def _meta_tags(tree: LexborHTMLParser) -> list[tuple[str, str]]:
    """Each tag's lower-case name with its content."""
    tags = []
    for node in tree.tags("meta"):
        values = node.attributes
        name = values.get("name") or values.get("property") or values.get("itemprop") or values.get("http-equiv")
        if name and (content := values.get("content")):
            tags.append((name.strip().lower(), content.strip()))
    return tags


def _first_text(tree: LexborHTMLParser, tag: str) -> str:
    """An icon's <title> is not the page's."""
    return next((node.text().strip() for node in tree.tags(tag) if node.parent and node.parent.tag != "svg"), "")
