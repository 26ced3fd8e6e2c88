"""What the report and the browser show of a picture."""

from collections.abc import Iterator
from functools import cache

from techpulse_curation.core.pipeline import Media
from techpulse_curation.engine.isolation import Isolated, StepFailure
from techpulse_curation.images.extra import decoder_versions
from techpulse_curation.store import Row, Storage

WORDED = ("pages", "captions", "caption", "other_captions", "model_caption", "model_tags")

_SIDE = 800


def preview(document: Row) -> str:
    return next((words for _, words in _said_of(document)), "")


def captions(document: Row) -> list[tuple[str, str]]:
    """The best comes first, and none comes twice."""
    labels: dict[str, str] = {}
    for label, words in _said_of(document):
        labels.setdefault(words, label)
    return [(label, words) for words, label in labels.items()]


def facts(document: Row) -> list[str]:
    """Before it is decoded, only the size of its file is known."""
    from rich.filesize import decimal

    size = decimal(document["payload"]["size"])
    if "width" not in document:
        return [size]
    frames = [f"{document['frames']:,} frames"] * (document["frames"] > 1)
    shape = f"{document['width']} × {document['height']}"
    return [shape, document["kind"], f"{document['format'].upper()}, {size}", *frames]


def picture(store: Storage, document: Row) -> Media | None:
    """Made anew each time, so that no crawled file reaches a web browser, and no thumbnail outlives a takedown."""
    try:
        return Media("image/jpeg", _decoder()(store.read_payload(document["payload"]), _SIDE))
    except (StepFailure, FileNotFoundError):
        return None


@cache
def _decoder() -> Isolated:
    decoder_versions()
    from techpulse_curation.images.decoding import still_as_jpeg

    return Isolated("the decoder", still_as_jpeg)


def _said_of(document: Row) -> Iterator[tuple[str, str]]:
    pages, given = document["pages"] or (), document.get("captions") or document.get("other_captions") or ()
    said = [
        ("Caption", document.get("caption")),
        *(("Caption that came with it", each) for each in given),
        *(("Caption on a page", page["caption"]) for page in pages),
        *(("Alt text", page["alt"]) for page in pages),
        ("Model-written caption", document.get("model_caption")),
        ("Model-written tags", ", ".join(document.get("model_tags") or ())),
    ]
    return ((label, words) for label, words in said if words)
