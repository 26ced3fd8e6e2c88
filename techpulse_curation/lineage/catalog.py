"""The current version of every partition, and whether the store itself shows it to be stale.

`status` also looks at sources, models and code. That means importing every stage, which `explain` has no time for.
"""

from collections.abc import Iterator
from functools import cache

from techpulse_curation.store.assets import ALL_ASSETS, BLENDED
from techpulse_curation.store.crawls import CrawlRecord
from techpulse_curation.store.lifts import LIFTED, lifts
from techpulse_curation.store.manifest import Manifest, Origin
from techpulse_curation.store.storage import Storage


class Catalog:
    """Reads each manifest once, so that one answer is about one state of the store."""

    def __init__(self, store: Storage) -> None:
        self.store = store
        self.current = cache(store.current)
        self.partitions = cache(store.partitions)
        self._causes: dict[str, str | None] = {}

    def manifests(self, asset: str) -> Iterator[Manifest]:
        return filter(None, (self.current(asset, key) for key in self.partitions(asset)))

    def why_stale(self, manifest: Manifest) -> str | None:
        if manifest.folder not in self._causes:
            self._causes[manifest.folder] = self._cause(manifest.origin)
        return self._causes[manifest.folder]

    def _cause(self, origin: Origin) -> str | None:
        for name, used in origin.inputs.items() if origin.asset != "raw" else ():
            asset, _, key = name.partition("/")
            if asset not in ALL_ASSETS:
                continue
            source = self.current(asset, key or origin.crawl)
            if source is None or used != source.digest:
                return f"{name} changed"
            if (not key or origin.asset == BLENDED) and self.why_stale(source):
                return f"{name} is stale"
        if origin.lifts != lifts(self.store, origin.asset, origin.crawl):
            return LIFTED
        return self._newly_earlier_crawl(origin) or self._recipe_change(origin)

    def _newly_earlier_crawl(self, origin: Origin) -> str | None:
        keys = self.partitions(origin.asset) if origin.recipe.get("across_crawls") else []
        added = (key for key in keys if key < origin.crawl and f"{origin.asset}/{key}" not in origin.inputs)
        return next((f"the earlier crawl {key} was added" for key in added), None)

    def _recipe_change(self, origin: Origin) -> str | None:
        wanted = {} if origin.asset == BLENDED else CrawlRecord.load(self.store, origin.crawl).settings
        used = {f"{origin.asset}.{key}": value for key, value in origin.recipe.items()}
        return next((f"{key} changed" for key, value in used.items() if wanted.get(key, value) != value), None)
