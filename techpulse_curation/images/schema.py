"""The columns of a picture at each point of its pipeline."""

import pyarrow as pa

from techpulse_curation.store.payloads import PAYLOAD
from techpulse_curation.store.schema import IDENTITY, column

SHOWN_ON = pa.struct(
    [
        column("url", pa.string(), "The page's address, or for a saved page without one, its file's name."),
        column("title", pa.string(), "The page's title."),
        column("position", pa.int32(), "Which of the page's pictures it is, from 1."),
        column("alt", pa.string(), "Its alt text."),
        column("caption", pa.string(), "The caption that the page prints with it."),
        column("before", pa.string(), "The page's last words before it, which place it in the article."),
        column("after", pa.string(), "The page's first words after it and its caption."),
    ]
)

_FOUND = [
    *IDENTITY,
    column("canonical_url", pa.string(), "The address of the first page that shows it."),
    PAYLOAD,
    column("pages", pa.list_(SHOWN_ON), "The pages that show it."),
    column("carried", pa.string(), "The input's other columns, as a JSON object."),
]
_CAPTIONS = column("captions", pa.list_(pa.string()), "The captions that came with its file or row.")
_OPT_OUT = column("opt_out", pa.string(), "Who refuses its use for training, and how.")
_DECODED = [
    column("width", pa.int32(), "In pixels, as it is meant to be seen.", required=True),
    column("height", pa.int32(), "In pixels, as it is meant to be seen.", required=True),
    column("format", pa.string(), "Of the file as it came, such as jpeg or png.", required=True),
    column("frames", pa.int32(), "More than 1 for an animation, of which the first is judged.", required=True),
    column("kind", pa.string(), "photo, or graphic for a chart, diagram, drawing or screenshot.", required=True),
]
_THUMBNAIL = column("thumbnail", pa.string(), "16 by 16 grey pixels in Base64, by which copies are found.")

MEASUREMENTS = pa.struct(dict.fromkeys(("ink", "sharpness", "highlights", "shadows"), pa.float64()))

RAW = pa.schema([*_FOUND, _CAPTIONS, _OPT_OUT])

EXTRACTED = pa.schema(
    [*RAW, *_DECODED, _THUMBNAIL, column("measurements", MEASUREMENTS, "What `filtered` takes as signals.")]
)

FILTERED = pa.schema([*_FOUND, _CAPTIONS, *_DECODED, _THUMBNAIL])

DEDUPED = pa.schema([*FILTERED, column("copy_caption", pa.string(), "The caption of a copy that went in its favour.")])

ANNOTATED = pa.schema(
    [
        *_FOUND,
        *_DECODED,
        column("caption", pa.string(), "The best caption that a person gave it."),
        column("caption_source", pa.string(), "Where that is from: file, caption, alt or copy."),
        column("other_captions", pa.list_(pa.string()), "Any further captions that came with its file or row."),
        column("model_caption", pa.string(), "A caption that a model wrote."),
        column("model_tags", pa.list_(pa.string()), "Tags that a model wrote."),
        column("model", pa.string(), "The model that wrote those two."),
    ]
)
