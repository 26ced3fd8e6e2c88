"""How often a takedown that touched a partition has been lifted. It enters the version, so that documents come back."""

from techpulse_curation.store.keys import validate_key
from techpulse_curation.store.manifest import Versioned
from techpulse_curation.store.storage import Storage

LIFTS_FILE = "lifts.json"


class _Lifts(Versioned):
    count: int


def lifts(store: Storage, asset: str, key: str) -> int:
    try:
        return _Lifts.parse(store.files.read(_path(asset, key)), store.files.location(_path(asset, key))).count
    except FileNotFoundError:
        return 0


def count_lift(store: Storage, asset: str, key: str) -> None:
    store.files.write(_path(asset, key), _Lifts(count=lifts(store, asset, key) + 1).dump())


def _path(asset: str, key: str) -> str:
    return f"{asset}/{validate_key(key)}/{LIFTS_FILE}"
