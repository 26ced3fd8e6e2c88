"""The columns of a document at each point of the text pipeline."""

import pyarrow as pa

from techpulse_curation.store.schema import IDENTITY, column

# Among a raw document's `headers`, as its input spelt them.
WARC_DATE, ARCHIVE_TIMESTAMP = "warc-date", "archive-timestamp"

_PROVENANCE = [
    column("title", pa.string(), "The input's title, or else the page's."),
    column("date", pa.string(), "The input's date, or else the day of publication that the page states."),
    column("canonical_url", pa.string(), "The address that the page gives as its own."),
    column("carried", pa.string(), "The input's other columns, as a JSON object."),
]

RAW = pa.schema(
    [
        *IDENTITY,
        column("text", pa.string(), "The payload, if it is text."),
        column("html", pa.string(), "The payload, if it is a page."),
        column("headers", pa.map_(pa.string(), pa.string()), "Headers on reuse and capture, with lower-case names."),
        *_PROVENANCE,
    ]
)

TEXT = pa.schema(
    [
        *IDENTITY,
        column("text", pa.string(), "The main text.", required=True),
        column("language", pa.string(), "The language's code, such as en."),
        *_PROVENANCE,
    ]
)

CLASSIFIED = pa.schema(
    [
        *TEXT,
        column("domain", pa.string(), "One of NVIDIA's 26 domains. Null if no model reads its language."),
        column("domain_score", pa.float64(), "The model's confidence in that domain, from 0 to 1."),
        column("quality", pa.string(), "High, Medium or Low. Null if no model reads its language."),
        column("quality_score", pa.float64(), "From 0 to 1; higher is better."),
    ]
)

_MESSAGE = pa.struct([("role", pa.string()), ("content", pa.string())])

# A sample's `source_id` is the id of its document, whose URL, labels and provenance it shares.
SAMPLES = pa.schema(
    [
        *CLASSIFIED,
        column("model_written", pa.bool_(), "True for a synthetic sample.", required=True),
        column("kind", pa.string(), "Of a sample: instruction, summary, dialogue or entities."),
        column("model", pa.string(), "The model that wrote the sample."),
        column("prompt_version", pa.string(), "A hash of the template that it was prompted with."),
        column("messages", pa.list_(pa.field("element", _MESSAGE)), "The sample as a chat."),
    ]
)
