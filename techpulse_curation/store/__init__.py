"""What is stored: files, manifests and the rules that they record, ledgers, payloads and tombstones."""

from techpulse_curation.store.ledger import FORGOTTEN, KEPT, ledger_rows
from techpulse_curation.store.manifest import (
    Device,
    DeviceRequest,
    Frozen,
    Manifest,
    Origin,
    Shard,
    StoredFile,
    Tally,
    Versioned,
    fingerprint,
)
from techpulse_curation.store.rows import Row
from techpulse_curation.store.rules import Mask, Rule
from techpulse_curation.store.schema import with_columns
from techpulse_curation.store.storage import Storage

__all__ = [
    "FORGOTTEN", "KEPT", "Device", "DeviceRequest", "Frozen", "Manifest", "Mask", "Origin", "Row", "Rule", "Shard",
    "Storage", "StoredFile", "Tally", "Versioned", "fingerprint", "ledger_rows", "with_columns",
]  # fmt: skip
