"""An asset has one name in the UI, the store, the recipe, the CLI and the source tree."""

ASSETS = ("raw", "extracted", "deduped", "filtered", "classified", "exported")

# These follow the export. One is optional, and the other's partitions are releases instead of crawls.
SYNTHETIC, BLENDED = "synthetic", "blended"
ALL_ASSETS = (*ASSETS, SYNTHETIC, BLENDED)


def assets_until(last: str) -> tuple[str, ...]:
    return ASSETS[: ASSETS.index(last) + 1]
