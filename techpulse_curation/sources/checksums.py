"""The checksum of each source. The store remembers them, so that an unchanged file is read only once."""

from collections.abc import Sequence
from contextlib import suppress

import orjson
import xxhash

from techpulse_curation.sources.files import File, Source
from techpulse_curation.store import Storage, fingerprint

# A sample must not wait for a pass over the whole input. Files past this much are known by size and time.
SAMPLE_CHECKSUM_BYTES = 2**28


def checksums(sources: Sequence[Source], store: Storage, folder: str, *, sample: bool) -> dict[str, str]:
    path = f"{folder}/checksums.json"
    remembered = _load(store, path)
    found, to_remember, total = {}, {}, 0
    for source in sources:
        file = source.file
        total += file.size
        if file.checksum:
            found[source.name] = file.checksum
        elif sample and total > SAMPLE_CHECKSUM_BYTES and file.stamp:
            found[source.name] = f"stamp:{file.stamp}"
        elif file.stamp:
            key = fingerprint([source.name, file.location, file.stamp])
            found[source.name] = to_remember[key] = remembered.get(key) or _read_checksum(file)
        else:
            found[source.name] = _read_checksum(file)
    if not to_remember.items() <= remembered.items():
        with suppress(OSError):  # `status` must work on a store that it may only read.
            store.files.write(path, orjson.dumps(to_remember))
    return found


def _load(store: Storage, path: str) -> dict[str, str]:
    try:
        return dict(orjson.loads(store.files.read(path)))
    except (FileNotFoundError, orjson.JSONDecodeError):
        return {}


def _read_checksum(file: File) -> str:
    digest = xxhash.xxh3_128()
    with file.open() as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return f"xxh128:{digest.hexdigest()}"
