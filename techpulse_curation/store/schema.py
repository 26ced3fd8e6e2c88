"""The columns of a document at each point of the graph."""

import hashlib

import pyarrow as pa
import pyarrow.compute as pc


def column(name: str, kind: pa.DataType, description: str, *, required: bool = False) -> pa.Field:
    return pa.field(name, kind, nullable=not required, metadata={"description": description})


def describe(field: pa.Field) -> str:
    return str(field.metadata[b"description"].decode())


IDENTITY = pa.schema(
    [
        column("id", pa.string(), "Unique to this capture: a hash of crawl, file name and position.", required=True),
        column("source_id", pa.string(), "The input's own id, if it had one."),
        column("url", pa.string(), "Where the page was fetched, if known."),
        column("crawl", pa.string(), "The crawl's key.", required=True),
    ]
)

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
        column("headers", pa.map_(pa.string(), pa.string()), "HTTP headers on reuse, with lower-case names."),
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
        column("domain", pa.string(), "One of NVIDIA's 26 domains.", required=True),
        column("domain_score", pa.float64(), "The model's confidence in that domain, from 0 to 1.", required=True),
        column("quality", pa.string(), "High, Medium or Low.", required=True),
        column("quality_score", pa.float64(), "From 0 to 1; higher is better.", required=True),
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

RELEASE = pa.schema([*SAMPLES, column("split", pa.string(), "train or validation.", required=True)])


def document_id(crawl: str, file: str, position: str) -> str:
    return hashlib.blake2b(f"{crawl}\0{file}\0{position}".encode(errors="surrogatepass"), digest_size=12).hexdigest()


def with_columns(table: pa.Table, **columns: pa.Array | pa.ChunkedArray) -> pa.Table:
    """`table` with these columns added or replaced."""
    return pa.table({name: table[name] for name in table.column_names} | columns)


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The schema's columns of `table`. Raises if one is missing, has the wrong type, or has a forbidden null."""
    return table.select(schema.names).cast(schema)


def payload_bytes(documents: pa.Table) -> int:
    payloads = (documents[name] for name in ("text", "html") if name in documents.column_names)
    return sum(pc.sum(pc.binary_length(payload)).as_py() or 0 for payload in payloads)
