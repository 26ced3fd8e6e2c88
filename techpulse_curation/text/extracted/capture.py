"""When a document was fetched."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from techpulse_curation.core import Batch, Measure, Section, terms
from techpulse_curation.store.rows import carried_columns
from techpulse_curation.text.schema import ARCHIVE_TIMESTAMP, WARC_DATE
from techpulse_curation.times import utc_time
from techpulse_curation.urls import archived_page

# The likeliest first, in lower case and without separators. `date` and `created` are as often the day of publication.
_COLUMNS = (
    *("capturedat", "capturetime", "warcdate", "fetchtime", "fetchedat", "fetchdate", "crawledat", "crawltime"),
    *("crawldate", "scrapedat", "datedownload", "downloaddate", "retrievedat", "ts", "timestamp"),
)
_SEPARATORS = str.maketrans("", "", "_- ")


class CaptureTime(Measure[Section]):
    """Notes when each document was fetched."""

    revision = 1
    signals = terms(captured_at="When it was fetched, as in 2024-01-31T09:30:00Z, or null if the input does not say.")

    def apply(self, batch: Batch) -> Batch:
        rows = batch.documents.select(["url", "headers", "carried"]).to_pydict().values()
        times = [_captured_at(url, dict(headers or ()), carried) for url, headers, carried in zip(*rows, strict=True)]
        return batch.adding(signals={"captured_at": pa.array(times, pa.string())})


def _captured_at(url: str | None, headers: Mapping[str, str], carried: str | None) -> str | None:
    """Any other time that an archive's page has is when it was fetched from the archive."""
    if ARCHIVE_TIMESTAMP in headers:
        return utc_time(headers[ARCHIVE_TIMESTAMP])
    if archived := archived_page(url or ""):  # An earlier release's `raw` has the archive's address.
        return utc_time(archived.timestamp)
    if WARC_DATE in headers:
        return utc_time(headers[WARC_DATE])
    return utc_time(_from_columns(carried_columns(carried))) if carried else None


def _from_columns(columns: dict[str, Any]) -> Any:
    if isinstance(nested := columns.get("metadata"), dict):
        columns = nested | columns
    filled = {name.lower().translate(_SEPARATORS): value for name, value in columns.items() if value not in (None, "")}
    return next((filled[name] for name in _COLUMNS if name in filled), None)
