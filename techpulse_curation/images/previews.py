"""What the report and the browser show of a picture."""

from techpulse_curation.core.pipeline import Media
from techpulse_curation.engine.isolation import Isolated, StepFailure
from techpulse_curation.images.extra import decoder_versions
from techpulse_curation.store import Row, Storage

_SIDE = 800


def preview(document: Row) -> str:
    on_pages = (page[field] for field in ("caption", "alt") for page in document["pages"] or ())
    captions = (document.get("caption"), *(document.get("captions") or ()), *on_pages, document.get("model_caption"))
    return next(filter(None, captions), "")


def picture(store: Storage, document: Row) -> Media | None:
    """Made anew each time, so that no crawled file reaches a web browser, and no thumbnail outlives a takedown."""
    decoder_versions()
    from techpulse_curation.images.decoding import still_as_jpeg

    try:
        return Media(
            "image/jpeg", Isolated("the decoder", still_as_jpeg)(store.read_payload(document["payload"]), _SIDE)
        )
    except (StepFailure, FileNotFoundError):
        return None
