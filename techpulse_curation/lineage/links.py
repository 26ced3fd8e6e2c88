"""Addresses of the browser's pages. They are here because Dagster and the report's templates link to them too."""

import os
from typing import Any
from urllib.parse import urlencode

from techpulse_curation.pipelines import RELEASES
from techpulse_curation.places import BROWSER_PORT, BROWSER_VARIABLE


def browser_url() -> str:
    """Where people reach the browser, for links from elsewhere."""
    return (os.environ.get(BROWSER_VARIABLE) or f"http://127.0.0.1:{BROWSER_PORT}").rstrip("/")


def address(path: str, **parameters: Any) -> str:
    stated = {name: value for name, value in parameters.items() if value is not None}
    return f"{path}?{urlencode(stated)}" if stated else path


def asset_address(asset: str, key: str) -> str:
    return f"/releases/{key}" if asset in RELEASES.assets else f"/crawls/{key}/{asset}"


def list_address(asset: str, key: str, **filters: Any) -> str:
    """Of the documents that an asset saw in a crawl or a release."""
    partition = {"release": key} if asset in RELEASES.assets else {"crawl": key, "asset": asset}
    return address("/documents", **partition, **filters)
