"""Public text without labels. No labelled set is in it, so the scores on those stay held-out."""

from pathlib import Path

from benchmarks.data import read_rows

POSTS_STEP = 4
"""One post of the Rust blog in so many is fitted on."""


def unlabelled_texts(data: Path, *, every_news: int) -> list[str]:
    """General web pages, posts about programming, and every nth distinct technology story."""
    web = [row["text"] for name in ("text/c4", "text/dolma-cc") for row in read_rows(data, name)]
    posts = [row["text"] for row in read_rows(data, "text/rust-blog")][::POSTS_STEP]
    news = list(dict.fromkeys(row["text"] for row in read_rows(data, "text/technews")))
    return web + posts + news[::every_news]
